"""The `voxage` command. Each module parses arguments, calls one function and prints."""
