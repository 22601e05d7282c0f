"""The path of a call: prepare, approve, execute."""
