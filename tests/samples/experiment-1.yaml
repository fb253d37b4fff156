version: 1
name: sample
seed: '1'
env_id: Balatro-v0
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
ppo:
  lr: 0.0003
  gamma: 0.997
  gae_lambda: 0.95
  value_lambda: null
  clip: 0.2
  entropy: 0.003
  value_weight: 0.5
  max_grad_norm: 0.5
  weight_decay: 0.0
  epochs: 2
  minibatch: 1024
rollout:
  runners: 0
  envs: 256
  steps: 32
learner:
  cpus: 1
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
  clone:
    steps: 200000
    seconds: null
    kind: imitate
    teacher: search
    temperature: 0.0
    replays: null
    pull: 0.0
    final_lr: null
    ppo:
      lr: 0.003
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
  warm:
    steps: null
    seconds: 60.0
    kind: critic
    teacher: null
    temperature: 0.0
    replays: null
    pull: 0.0
    final_lr: null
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
  improve:
    steps: 1000000
    seconds: null
    kind: ppo
    teacher: null
    temperature: 0.0
    replays: null
    pull: 0.1
    final_lr: 2.0e-05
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
      stakes:
      - 1
      - 8
      restarts: 0.0
      restart_ante: 4
validation:
  games: 500
  steps: null
stop:
  steps: 2000000
  seconds: null
checkpoint:
  seconds: 30.0
  keep: 2
  storage: null
redis: null
