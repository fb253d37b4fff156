# The recipe for the shipped `trained-v0` agent. docs/agents.md has its curve and its cost.
env_id: BalatroAssisted-v0

env:
  goal: run
  allow_restart: false
  # Look-ahead plays the cards, so every step is a choice in a shop, in a pack or of a blind.
  autoplay: cards
  effort: 1
  # Only a win pays, undiscounted, so the value is the chance to win.
  reward: {progress: 0, hand_quality: 0, hands_saved: 0}

network: {row_width: 48, separate_value: true}

ppo:
  gamma: 1
  # One choice moves the chance to win far less than the luck that follows it, so advantages lean on the critic.
  gae_lambda: 0.7
  value_lambda: 0.95

rollout: {runners: 2, envs: 192, steps: 32}

stages:
  clone:
    kind: imitate
    teacher: search
    temperature: 0.02
    steps: 4e4
    ppo: {lr: 3e-3, epochs: 4, minibatch: 512}
    # Green Stake is lost more often, which shows what makes a build stronger.
    curriculum: &games {stakes: [1, 1, 1, 1, 1, 3, 3, 3, 5], restarts: 0.25}
  warm:
    kind: critic
    steps: 3e5
    ppo: {epochs: 3}
    curriculum: *games
  improve:
    steps: 4.5e6
    pull: 0.03
    final_lr: 2e-5
    ppo: {lr: 5e-4}
    curriculum: *games

validation: {games: 500, steps: 1e6}
