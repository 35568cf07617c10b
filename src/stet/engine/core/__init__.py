"""What every use case starts from: the session, transactions, the cached index and the loaded models."""
