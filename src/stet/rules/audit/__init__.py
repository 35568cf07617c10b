"""Hashing the audit chain, and signing heads and receipts."""
