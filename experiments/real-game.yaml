# Learn the first blind in the engine, while two copies of the real game play and add their steps.
# It needs your own Balatro under Proton: see docs/real-game.md.
env_id: Balatro-v0
env:
  goal: first_blind
  allow_restart: false
  max_free_moves: 0

ppo:
  gamma: 0.99

real_games:
  count: 2
  role: train

stop:
  seconds: 600
