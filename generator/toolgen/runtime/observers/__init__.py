"""What is told of each call once it has ended: the call log and telemetry."""
