"""Looking over the memory, and settling what waits for a person."""
