"""How often recall finds the right memory, and the fitting of the ranker that decides it."""
