"""The `check` expressions: a closed subset of Python, typed against the schema."""
