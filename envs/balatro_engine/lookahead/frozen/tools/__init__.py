"""Candidates, sample rounds and the routine that plays them."""
