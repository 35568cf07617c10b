"""Reading sentences by their grammar and wording. It gives structure, and `stet.rules` decides."""
