"""What an agent is told without asking: the brief, and the memories relevant to its turn."""
