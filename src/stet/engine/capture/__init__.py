"""Turning what hooks heard into stored turns and noticed statements."""
