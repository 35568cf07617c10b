"""What an erasure costs as the store grows, and what masking costs as a text does."""
