"""Keeping memories up to date with the files that they came from: notes, rule files and named paths."""
