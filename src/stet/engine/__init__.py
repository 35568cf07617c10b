"""The use cases. Each takes a `Session` and runs the same for every surface."""
