"""The run folder, and all that a run writes into it."""
