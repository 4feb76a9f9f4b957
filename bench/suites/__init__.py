"""The suites of the benchmark. Each reports every cost at one size and at ten times that."""
