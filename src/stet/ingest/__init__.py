"""Reads the files that people already have: notes, transcripts, rule files and exports. It never writes to a store."""
