# The recipe for `trained`: Gold Stake on all 15 decks, from nothing. docs/agents.md has its curve and its cost.
env_id: BalatroAssisted-v1

env:
  goal: run
  stake: gold
  allow_restart: false
  # Look-ahead plays the cards, so every step is a choice in a shop, in a pack or of a blind.
  autoplay: cards
  effort: 1

network: {kind: afterstate}

ppo: {lr: 2.5e-3, gae_lambda: 0, epochs: 3, minibatch: 2048}

rollout: {runners: 2, envs: 96, steps: 192}

stages:
  learn:
    kind: td
    steps: 1.8e7
    final_lr: 1e-4
    td: {replay: 2000000}
    curriculum: &games
      decks: [red, blue, yellow, green, black, magic, nebula, ghost, abandoned, checkered, zodiac, painted, anaglyph, plasma, erratic]
      # The lower stakes show the late antes while Gold wins are rare.
      stakes: [8, 8, 8, 8, 8, 8, 8, 8, 8, 6, 3, 1]
  # It begins with no rounds kept, so it learns only from a player that is already strong.
  refine:
    kind: td
    steps: 2.3e7
    ppo: {lr: 1.2e-3}
    final_lr: 2e-5
    td: {replay: 1200000, exploration: 0.02, guidance: 0.05}
    curriculum: *games

checkpoint: {seconds: 120}
