"""What a generated package needs in order to run.

Every build copies this package, so it imports nothing from the generator.
"""
