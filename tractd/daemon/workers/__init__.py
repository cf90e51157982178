"""The worker processes: capture, the mapper and the identifier."""
