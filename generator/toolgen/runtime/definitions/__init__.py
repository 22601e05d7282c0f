"""Writing a contract within what a dialect accepts. No wire format is known here."""
