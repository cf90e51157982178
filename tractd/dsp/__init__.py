"""Files to samples, and samples to frames."""
