version: 1
name: mine
seed: '1'
env_id: BalatroAssisted-v0
env:
  goal: ante:1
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
  max_free_moves: 40
  max_retries: 10
  strict: false
  autoplay: none
  effort: 0
backend: local
workers:
  addresses: null
  snapshot_seconds: 20.0
network:
  width: 2
  depth: 1
  row_width: 2
  row_depth: 1
  separate_value: false
  custom: null
start_from: null
algorithm: ppo
ppo:
  lr: 0.001
  gamma: 0.997
  gae_lambda: 0.95
  value_lambda: null
  clip: 0.2
  entropy: 0.003
  value_weight: 0.5
  max_grad_norm: 0.5
  weight_decay: 0.0
  epochs: 2
  minibatch: 32
rollout:
  runners: 0
  envs: 4
  steps: 16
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
    steps: 64
    seconds: null
    kind: imitate
    teacher: search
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
    steps: 128
    seconds: null
    kind: ppo
    teacher: null
    temperature: 0.0
    replays: null
    pull: 0.1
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
validation:
  games: null
  steps: null
stop:
  steps: null
  seconds: null
checkpoint:
  seconds: 30.0
  keep: 1
  storage: null
redis: null
