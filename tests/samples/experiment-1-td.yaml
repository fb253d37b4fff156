version: 1
env_id: BalatroAssisted-v1
env: {goal: run, stake: gold, autoplay: cards}
network: {kind: afterstate, width: 32}
stages:
  learn:
    kind: td
    steps: 1e6
    final_lr: 1e-4
    td: {replay: 50000, exploration: 0.02, guidance: 0.05, prior: 3}
    curriculum: {decks: [red, plasma], stakes: [8, 1]}
