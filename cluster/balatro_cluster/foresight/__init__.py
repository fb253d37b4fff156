"""Runs the solver and the seed search at scale. Nothing that plays fair may import this."""
