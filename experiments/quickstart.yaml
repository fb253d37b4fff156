# A first run: learn to beat the first blind, from nothing, on one CPU core.
env:
  goal: first_blind
  allow_restart: false
  max_free_moves: 0

ppo:
  gamma: 0.99

stop:
  steps: 5e5
  seconds: 180
