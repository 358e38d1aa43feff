"""Samples, servers and stand-ins that tests and benchmarks share. It is not installed with the product."""
