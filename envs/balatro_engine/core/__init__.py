"""Plain data: cards, random streams, item definitions and the state."""
