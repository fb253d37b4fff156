# Search for PPO's settings on the first blind. ASHA stops the weaker half of the runs at each check.
# With the optuna extra installed, search.searcher=optuna chooses each run's values from the earlier runs.
sweep:
  ppo.lr: loguniform(1e-4, 1e-2)
  ppo.entropy: loguniform(3e-4, 3e-2)
  ppo.epochs: [1, 2, 4]

search:
  samples: 8
  scheduler: asha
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
