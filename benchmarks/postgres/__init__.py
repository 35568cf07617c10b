"""PostgreSQL: recall against SQLite's, the shortlist against exact search, and two servers under load."""
