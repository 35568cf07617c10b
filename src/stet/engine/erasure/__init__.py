"""Erasing memories, and keeping them out when their source is read again."""
