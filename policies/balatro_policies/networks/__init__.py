"""Networks that value afterstates."""
