"""The listening-test platform: storage, services, worker, web server and commands."""
