"""Design faults in contracts."""
