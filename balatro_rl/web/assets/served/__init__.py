"""What a page has when a server is behind it."""
