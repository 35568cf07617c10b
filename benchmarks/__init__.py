"""Measurements of Stet. They are not part of the installed package."""
