"""The shipped networks, one for each version of the assisted env."""
