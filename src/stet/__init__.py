"""Long-term memory for AI agents: verbatim, local, correctable and erasable."""
