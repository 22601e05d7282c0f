"""From files to checked contracts, with source positions."""
