"""The loop that steps a batch of episodes, with their goals and rewards, for any encoding."""
