"""Solves and finds seeds with foresight. Nothing that plays fair may import this."""
