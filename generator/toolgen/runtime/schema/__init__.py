"""The one view of a JSON Schema, its verdicts, and its meaning in words."""
