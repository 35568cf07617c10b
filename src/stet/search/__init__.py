"""The in-memory index, and ranking over it."""
