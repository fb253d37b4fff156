"""The viewer, which also works offline."""
