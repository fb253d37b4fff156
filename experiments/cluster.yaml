# Learn whole runs on a cluster, with the games on its engine workers:
#   balatro-rl cluster up
#   balatro-rl train cluster --address 127.0.0.1
# It fits two cores. Raise rollout.runners and learner.cpus as machines join.
backend: workers
env_id: BalatroAssisted-v0

env:
  goal: run
  allow_restart: false

rollout:
  runners: 1

stop:
  steps: 1e7
