"""The commands that make the weights which Stet ships. See README.md."""
