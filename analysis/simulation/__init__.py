"""Synthetic voices and simulated listeners, for the demo, rehearsals and tests."""
