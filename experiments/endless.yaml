# Self-play for the furthest ante, on the Red Deck at White Stake. It made `trained-endless`.
env:
  goal: endless
  effort: 1

start_from: trained-v2
network: {kind: sets}

ppo: {minibatch: 512}

# It takes every free CPU, up to this many.
rollout: {runners: 1000, envs: 64, steps: 100}

stages:
  # The penalty is weak, since it would erase what `trained` knows before these games could replace it.
  begin:
    kind: selfplay
    steps: 4.2e5
    ppo: {lr: 2.5e-4}
    selfplay: &own
      search_share: 0
      reuse: 8
      td_lambda: 0.5
      prior: 0.1
      averaging: 0.99
      exploration: 0.02
      gifts: 0.3
      guidance: 0.15
  improve:
    kind: selfplay
    steps: 1.15e6
    ppo: {lr: 4e-4}
    selfplay: {<<: *own, reuse: 12, prior: 0.5, exploration: 0.01, gifts: 0.2, guidance: 0.2}
  explore:
    kind: selfplay
    steps: 1.2e6
    ppo: {lr: 4e-4, minibatch: 1024}
    selfplay: &later {<<: *own, reuse: 18, td_lambda: 0.4, prior: 1, averaging: 0.995, exploration: 0.007, optimism: 0.06, gifts: 0.2}
  refine:
    kind: selfplay
    steps: 8e5
    ppo: {lr: 4e-4, minibatch: 1024}
    final_lr: 3e-5
    selfplay: {<<: *later, optimism: 0.02}

# It is validated only at the end of each stage.
validation: {games: 64, steps: 1e8}

checkpoint: {seconds: 120}
