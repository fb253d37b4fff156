"""A value of the position after each move, and how temporal differences teach it."""
