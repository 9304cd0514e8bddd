"""Measurements of speed, memory and statistical quality. docs/benchmarks.md has the results."""
