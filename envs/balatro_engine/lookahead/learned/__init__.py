"""Candidates and features for self-play's agents. No env pins them, so they may change with the agent."""
