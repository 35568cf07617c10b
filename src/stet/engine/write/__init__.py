"""Storing statements, turns and shelf items. Start at `pipeline`."""
