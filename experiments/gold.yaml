# Learns Gold Stake on all 15 decks, from nothing. docs/agents.md has its curve and its cost.
env_id: BalatroAssisted-v1

env:
  goal: run
  stake: gold
  allow_restart: false
  # Look-ahead plays the cards, so every step is a choice in a shop, in a pack or of a blind.
  autoplay: cards
  effort: 1

network: {kind: afterstate}

ppo: {lr: 2e-3, gae_lambda: 0.45, epochs: 2, minibatch: 1024}

rollout: {envs: 96, steps: 192}

stages:
  learn:
    kind: td
    steps: 1e7
    final_lr: 3e-4
    curriculum:
      decks: [red, blue, yellow, green, black, magic, nebula, ghost, abandoned, checkered, zodiac, painted, anaglyph, plasma, erratic]
      # The lower stakes show the late antes while Gold wins are rare.
      stakes: [8, 8, 8, 8, 8, 8, 5, 1]

checkpoint: {seconds: 120}
