"""Per-tool rates from call logs."""
