"""The `stet` command."""
