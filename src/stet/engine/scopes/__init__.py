"""Projects and the global scope: which one a caller is in, and managing them."""
