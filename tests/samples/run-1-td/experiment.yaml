version: 1
name: td
seed: '1'
env_id: BalatroAssisted-v1
env:
  goal: ante:2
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
  allow_restart: true
  max_free_moves: 40
  max_retries: 10
  strict: false
  autoplay: cards
  effort: 0
backend: local
workers:
  addresses: null
  snapshot_seconds: 20.0
network:
  kind: afterstate
  width: 4
  depth: 1
  row_width: 4
  row_depth: 1
  separate_value: false
  custom: null
  features: null
start_from: null
algorithm: ppo
callbacks: []
ppo:
  lr: 0.0003
  gamma: 0.997
  gae_lambda: 0.0
  value_lambda: null
  clip: 0.2
  entropy: 0.003
  value_weight: 0.5
  max_grad_norm: 0.5
  weight_decay: 0.0
  epochs: 2
  minibatch: 128
rollout:
  runners: 0
  envs: 8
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
stages:
  learn:
    steps: 1024
    seconds: null
    kind: td
    teacher: null
    temperature: 0.0
    replays: null
    pull: 0.0
    final_lr: null
    td:
      guidance: 0.1
      exploration: 0.04
      replay: 1000
      prior: 2.0
    ppo:
      lr: null
      gamma: null
      gae_lambda: null
      value_lambda: null
      clip: null
      entropy: null
      value_weight: null
      max_grad_norm: null
      weight_decay: null
      epochs: null
      minibatch: null
    curriculum:
      goals: []
      decks: []
      stakes: []
      restarts: 0.0
      restart_ante: 4
validation:
  games: 2
  steps: null
stop:
  steps: null
  seconds: null
checkpoint:
  seconds: 30.0
  keep: 1
  storage: null
search:
  samples: null
  searcher: random
  scheduler: null
  interval: null
  metric: episodes/win_rate
  mode: max
tracking:
  wandb: null
  mlflow: null
redis: null
