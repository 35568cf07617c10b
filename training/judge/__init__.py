"""Training the judge of corrections."""
