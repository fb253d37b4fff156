# Learn to beat the first blind of a run, from nothing, on one CPU core.
env_id: Balatro-v0
env:
  goal: first_blind
  allow_restart: false
  max_free_moves: 0

ppo:
  gamma: 0.99

stop:
  steps: 5e5
  seconds: 180
