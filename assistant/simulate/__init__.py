"""Simulated nights, videos and still scenes for the demo, the tests, benchmarks and training."""
