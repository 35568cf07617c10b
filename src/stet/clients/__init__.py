"""Wiring Stet into the agents on this machine, checking that it works there, and taking it out again."""
