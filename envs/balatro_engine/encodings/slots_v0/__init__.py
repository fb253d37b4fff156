"""The encoding of `Balatro-v0`: cards are selected slot by slot, and then a move is committed."""
