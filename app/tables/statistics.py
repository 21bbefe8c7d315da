"""Statistics that the worker has computed for the dashboard."""
