"""Measurements. docs/benchmarks.md says how to run each, and gives the current figures."""
