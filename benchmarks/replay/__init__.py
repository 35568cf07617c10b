"""Real conversations, replayed through the hooks as Claude Code would fire them."""
