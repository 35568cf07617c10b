"""Checking an agent's action against a person's approvals and prohibitions."""
