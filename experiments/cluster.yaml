# Learn to beat two antes on a cluster, with the games on its engine workers:
#   balatro-rl cluster up
#   balatro-rl train cluster --address 127.0.0.1
# It fits two cores. Raise rollout.runners and learner.cpus as machines join.
backend: workers

env:
  goal: ante:2
  allow_restart: false
  max_free_moves: 0

rollout:
  runners: 1

stop:
  steps: 2e7
