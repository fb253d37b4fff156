# Carry `trained-v0` on to all eight stakes, on two CPU cores. It takes hours.
start_from: trained-v0

env:
  goal: run
  stake: gold # Validation plays this stake, and so picks the best policy for it.
  autoplay: cards
  effort: 1
  allow_restart: false

rollout:
  runners: 2
  envs: 512
  steps: 16

ppo:
  lr: 2e-4
  gae_lambda: 0.7
  value_lambda: 0.95

stages:
  warm: # Wins are rare at the high stakes, so progress pays here too, and the value must learn that.
    kind: critic
    steps: 5e5
    curriculum:
      stakes: [1, 2, 3, 4, 5, 6, 7, 8]
  improve:
    steps: 2e7
    pull: 0.02
    final_lr: 2e-5
    curriculum:
      stakes: [1, 2, 3, 4, 5, 6, 7, 8]

validation:
  games: 500
  steps: 1e6
