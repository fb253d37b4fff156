# Gold Stake on all 15 decks, from nothing: no teacher and no stored games.
env:
  goal: run
  stake: gold
  effort: 1

network: {kind: sets}

ppo: {minibatch: 1024}

# It takes every free CPU, up to this many.
rollout: {runners: 1000, envs: 64, steps: 100}

stages:
  # While Gold wins are rare, gifts and the lower stakes show it the late antes.
  begin:
    kind: selfplay
    steps: 6e5
    ppo: {lr: 2.5e-3, minibatch: 512}
    final_lr: 1e-3
    selfplay: &own
      search_share: 0
      reuse: 12
      td_lambda: 0.5
      prior: 4
      exploration: 0.02
      gifts: 0.6
      guidance: 0.15
    curriculum: &games
      decks: [red, blue, yellow, green, black, magic, nebula, ghost, abandoned, checkered, zodiac, painted, anaglyph, plasma, erratic]
      stakes: [8, 8, 8, 8, 6, 3]
  improve:
    kind: selfplay
    steps: 2e6
    ppo: {lr: 1.2e-3}
    final_lr: 7e-4
    selfplay: {<<: *own, reuse: 10, td_lambda: 0.4, prior: 6, averaging: 0.995, gifts: 0.5, guidance: 0.08}
    curriculum: &gold
      <<: *games
      stakes: [8]
  refine:
    kind: selfplay
    steps: 2.6e6
    ppo: {lr: 9e-4}
    final_lr: 3e-5
    selfplay: {<<: *own, reuse: 18, window: 1000000, td_lambda: 0.2, prior: 8, averaging: 0.997, optimism: 0.05, gifts: 0.3, guidance: 0.08}
    curriculum: *gold

validation: {games: 400}

checkpoint: {seconds: 120}
