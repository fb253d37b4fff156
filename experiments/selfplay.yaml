# Self-play from nothing, on the Red Deck at Gold Stake. It ends within ten minutes on two cores.
env:
  goal: run
  stake: gold
  effort: 0

network: {kind: sets, width: 64, row_width: 16}

ppo: {lr: 3e-3, minibatch: 512}

# It takes every free CPU, up to this many.
rollout: {runners: 1000, envs: 64, steps: 100}

stages:
  learn:
    kind: selfplay
    steps: 1.2e6
    seconds: 540
    final_lr: 1e-4
    selfplay: {search_share: 0.002, reuse: 16, td_lambda: 0.5, prior: 4, guidance: 0.12, exploration: 0.02}
    # The lower stakes show it the late antes while Gold wins are rare.
    curriculum: {stakes: [8, 8, 8, 8, 6, 3]}
