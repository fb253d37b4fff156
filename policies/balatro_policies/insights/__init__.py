"""What an agent has learned: what it finds each item worth, and how its games go."""
