"""Hand-made valuations of builds, money and offers. Their numbers are given to them, as `Weights`."""
