"""What the suites of the benchmark share."""
