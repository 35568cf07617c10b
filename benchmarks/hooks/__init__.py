"""How quick a warm hook is."""
