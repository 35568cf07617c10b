"""Answering a query, with each correction above what it corrects."""
