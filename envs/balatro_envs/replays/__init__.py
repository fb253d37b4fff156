"""Run files: replays made here, and recordings of the real game."""
