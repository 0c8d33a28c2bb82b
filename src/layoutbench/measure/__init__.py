"""The worker, the clock, sampling, statistics, and the one rule for "faster"."""
