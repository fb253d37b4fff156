"""Playing by hand, and all else that the viewer asks of a server."""
