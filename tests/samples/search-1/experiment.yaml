version: 1
name: tune
seed: '1'
env_id: Balatro-v0
env:
  goal: first_blind
  deck: b_red
  stake: 1
  reward:
    win: 1.0
    loss: 0.0
    progress: 0.25
    hand_quality: 0.05
    hands_saved: 0.02
    retries: -0.01
    custom: 1.0
  custom_reward: null
  allow_restart: false
  max_free_moves: 0
  max_retries: 10
  strict: false
backend: local
workers:
  addresses: null
  snapshot_seconds: 20.0
network:
  width: 128
  depth: 2
  row_width: 32
  row_depth: 1
  separate_value: false
  custom: null
start_from: null
algorithm: ppo
callbacks: []
ppo:
  lr: 0.0037420064675972795
  gamma: 0.99
  gae_lambda: 0.95
  value_lambda: null
  clip: 0.2
  entropy: 0.011226019402791837
  value_weight: 0.5
  max_grad_norm: 0.5
  weight_decay: 0.0
  epochs: 1
  minibatch: 1024
rollout:
  runners: 0
  envs: 256
  steps: 32
learner:
  count: 1
  cpus: 1.0
  gpu: true
real_games:
  count: 0
  gateway: null
  attach: false
  mods: null
  game: null
  proton: null
  steamodded: null
  transport: zmq
  fast: true
  draw: false
  start_seconds: 180.0
  hang_seconds: 30.0
  max_memory_mb: 2000.0
  role: train
  steps: 16
  max_staleness: 8
stages: {}
validation:
  games: null
  steps: null
stop:
  steps: 160000
  seconds: null
checkpoint:
  seconds: 30.0
  keep: 2
  storage: null
search:
  samples: 8
  searcher: random
  scheduler: asha
  interval: 40000
  metric: episodes/win_rate
  mode: max
tracking:
  wandb: null
  mlflow: null
redis: null
