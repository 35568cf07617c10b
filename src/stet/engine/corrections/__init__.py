"""What a new memory does to older ones, the versions that result, and undoing that."""
