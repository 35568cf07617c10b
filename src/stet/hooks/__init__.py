"""`stet-hook`."""
