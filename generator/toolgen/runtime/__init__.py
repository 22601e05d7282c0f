"""What a generated package needs in order to run.

Every build copies this package, so it imports nothing from the generator.
"""

#: The version of toolgen. In a generated package, of the toolgen that built it.
__version__ = "0.2.0"
