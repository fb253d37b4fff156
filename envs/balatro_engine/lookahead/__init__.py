"""Fair look-ahead: candidate moves, each with what the engine can work out about it."""
