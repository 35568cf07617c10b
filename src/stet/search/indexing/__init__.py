"""The index: its columns, postings and vectors, in memory and as stored blocks."""
