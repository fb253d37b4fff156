"""The compiled core of the envs: episodes, encodings and the batch loop."""
