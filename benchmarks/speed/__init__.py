"""Speed, memory and size, beside other memories."""
