# Learn whole runs on a cluster, with the games on its engine workers:
#   balatro-rl cluster up
#   balatro-rl train cluster --address 127.0.0.1
# It fits two cores. Raise rollout.runners and learner.cpus as machines join, and with many runners
# add algorithm=appo, so that the learner does not wait for the slowest.
backend: workers

env:
  goal: run
  allow_restart: false

rollout:
  runners: 1

stop:
  steps: 1e7
