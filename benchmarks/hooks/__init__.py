"""How quick a warm hook is, and how well it chooses what to inject."""
