"""Readers of files that people already have."""
