"""Breaking changes between two sets of contracts."""
