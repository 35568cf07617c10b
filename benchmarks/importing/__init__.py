"""How time and memory grow with what is imported."""
