"""What voxage can do, as functions on a `Store`. Commands, routers and the worker call these."""
