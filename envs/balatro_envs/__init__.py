"""Gymnasium envs, rewards and the replay format."""
