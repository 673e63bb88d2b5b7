"""Each suite's `run()` yields rows of the results table."""
