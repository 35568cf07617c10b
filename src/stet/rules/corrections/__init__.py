"""Whether one text corrects another, or repeats a corrected value."""
