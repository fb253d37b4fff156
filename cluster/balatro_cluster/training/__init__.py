"""PPO training with RLlib under Tune. `driver.train` is the place to start reading."""
