"""PostgreSQL: recall against SQLite's, the HNSW graph against exact search, and two servers under load."""
