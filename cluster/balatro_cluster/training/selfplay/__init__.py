"""Self-play as an RLlib algorithm: runners play with the search, and learners learn from their games."""
