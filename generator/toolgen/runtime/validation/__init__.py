"""From the text of a call to normalized arguments, or a rejection."""
