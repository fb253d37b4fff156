"""Starting Ray quietly, and clearing up after it."""
