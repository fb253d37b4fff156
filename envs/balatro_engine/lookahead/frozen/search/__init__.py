"""Lists the candidate moves of a position, and compares them."""
