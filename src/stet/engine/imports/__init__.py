"""Storing what `stet.ingest` reads, importing Stet's own export, and undoing an import."""
