"""The readers of each format: transcripts, chat exports, tables, rule files and other tools' stores."""
