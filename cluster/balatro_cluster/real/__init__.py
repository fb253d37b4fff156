"""The real game as a backend: the Python side of the RLBridge mod."""
