# Two learning rates with two seeds each, on the first blind. Compare the four runs in TensorBoard.
sweep:
  ppo.lr: [3e-4, 1e-3]
  seed: [1, 2]

env_id: Balatro-v0
env:
  goal: first_blind
  allow_restart: false
  max_free_moves: 0

ppo:
  gamma: 0.99

stop:
  steps: 2e5
