# A first run, on one CPU core: a network learns whole runs by copying `search`, then plays on with PPO.
# Each stage is bounded in seconds too, so a slow machine learns less but ends on time.
env:
  goal: run
  autoplay: none # The network makes every move.
  allow_restart: false

network:
  separate_value: true

rollout:
  envs: 128

ppo:
  minibatch: 512
  epochs: 1

stages:
  clone:
    kind: imitate
    teacher: search
    temperature: 0.01
    steps: 6.5e4
    seconds: 90
    final_lr: 3e-4
    ppo: { lr: 3e-3, minibatch: 256 }
  improve:
    steps: 3.2e4
    seconds: 90
    pull: 0.1
    final_lr: 2e-5
    ppo: { lr: 2e-4, gae_lambda: 0.8, value_lambda: 0.95 }

validation:
  games: 50
