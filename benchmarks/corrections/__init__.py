"""Whether a correction stays corrected, and whether what only looks like one is left alone."""
