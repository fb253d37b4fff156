"""Training with RLlib under Tune. `train.py` is the place to start reading."""
