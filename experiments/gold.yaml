# Gold Stake on all 15 decks. It made `trained-v2`, and docs/agents.md has its curve and its cost.
env:
  goal: run
  stake: gold
  effort: 1

ppo: {minibatch: 1024}

# It takes every free CPU, up to this many.
rollout: {runners: 1000, envs: 64, steps: 100}

stages:
  # `trained-v1` plays, and the network learns its value of every candidate.
  distil:
    kind: selfplay
    teacher: trained-v1
    steps: 3.5e5
    ppo: {lr: 4e-3, minibatch: 512}
    final_lr: 4e-4
    selfplay: {search_share: 0, search_weight: 30, reuse: 60, prior: 0.3, exploration: 0.03, guidance: 0.05}
    curriculum: &games
      decks: [red, blue, yellow, green, black, black, magic, nebula, ghost, abandoned, checkered, zodiac, painted, anaglyph, plasma, erratic]
      stakes: [8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 6, 3, 1]
      # The endless games teach it how far a run will go.
      goals: [run, run, run, run, run, run, run, endless]
  # The teacher's games stay in the window, where they count for less as the network's own add up.
  improve:
    kind: selfplay
    steps: 2.5e6
    ppo: {lr: 7e-4}
    final_lr: 5.3e-4
    selfplay: &own
      search_share: 0
      # With much less, the network fits the luck of its first games and forgets what its teacher knew.
      search_weight: 6
      reuse: 10
      window: 2000000
      td_lambda: 0.4
      prior: 1
      averaging: 0.995
      exploration: 0.03
      guidance: 0.05
    curriculum: *games
  # It now has games enough to lean less on its teacher. With more reuse it would learn them by heart.
  refine:
    kind: selfplay
    steps: 2.2e6
    ppo: {lr: 5.3e-4}
    final_lr: 3e-5
    selfplay: {<<: *own, search_weight: 2, reuse: 8, prior: 6, exploration: 0.02}
    curriculum: *games
  # Easy games teach little by now, so there are fewer.
  grow:
    kind: selfplay
    steps: 6.5e6
    ppo: {lr: 5e-4}
    final_lr: 3e-5
    selfplay: {<<: *own, search_weight: 0.5, reuse: 8, prior: 6, exploration: 0.02}
    curriculum:
      <<: *games
      stakes: [8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 6, 3, 1]
      goals: [run, run, run, endless]

# These games also calibrate its chance to win, so they have the effort that `trained` plays at.
validation: {games: 2000, effort: 16}

checkpoint: {seconds: 120}
