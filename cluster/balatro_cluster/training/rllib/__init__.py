"""Our parts of an RLlib algorithm, each at one of RLlib's own seams."""
