# Population-based training on the first blind. At each interval the weakest of four runs takes over the
# strongest one's weights, and goes on with a variation of its settings.
sweep:
  ppo.lr: loguniform(1e-4, 1e-2)
  ppo.entropy: loguniform(3e-4, 3e-2)

search:
  samples: 4
  scheduler: pbt
  interval: 4e4
  metric: episodes/win_rate

env_id: Balatro-v0
env:
  goal: first_blind
  allow_restart: false
  max_free_moves: 0

ppo:
  gamma: 0.99

stop:
  steps: 1.6e5
