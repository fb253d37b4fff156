"""The rules of Balatro 1.0.1o."""
