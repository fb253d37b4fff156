# A cluster on machines that you reach by SSH, for `ray up`. Fill in the three addresses, the user and the key.
# From the repository's root:
#   balatro-rl keys keys && pip wheel --no-deps --wheel-dir dist .
#   ray up cluster/deploy/ray-up.yaml --disable-usage-stats
#   balatro-rl train cluster --address HEAD_IP --keys keys
# To stop it, run this for the head and then for each worker. `ray down` would leave everything running.
#   ssh USER@ADDRESS balatro-rl/venv/bin/balatro-rl cluster down
# docs/deployment.md has the rest.
cluster_name: balatro-rl

provider:
  type: local
  head_ip: HEAD_IP
  worker_ips: [WORKER_IP_1, WORKER_IP_2]

auth:
  ssh_user: USER
  # It is copied to the head, which starts the workers with it. So make one for this cluster alone.
  ssh_private_key: KEY_FILE

# This only keeps `ray up` from making and copying a token of its own. `cluster up` always uses the one in the keys.
auth_mode: disabled

file_mounts:
  ~/balatro-rl/dist: ./dist
  ~/balatro-rl/keys: ./keys
  ~/balatro-rl/constraints.txt: ./constraints.txt

setup_commands:
  - python3 -m venv ~/balatro-rl/venv
  # Wheels of earlier releases stay in dist, so take the newest. It may have the version number of the installed one.
  - >-
    cd ~/balatro-rl && wheel=$(ls -t dist/balatro_rl-*.whl | head -n 1)
    && venv/bin/pip install -c constraints.txt "$wheel"
    && venv/bin/pip install --force-reinstall --no-deps "$wheel"
  - |
    cat > ~/balatro-rl/env.sh <<'END'
    export PATH=~/balatro-rl/venv/bin:$PATH BALATRO_RL_KEYS=~/balatro-rl/keys
    export RAY_TMPDIR=~/balatro-rl RAY_enable_autoscaler_v2=0
    cd ~/balatro-rl
    END

head_setup_commands:
  - command -v redis-server || sudo apt-get install -y redis-server

# `cluster up` starts Ray, and `cluster down` stops that Ray and no other.
head_start_ray_commands:
  - ": in place of ray start --autoscaling-config, which the launcher warns about if it finds no such words"
  - . ~/balatro-rl/env.sh && balatro-rl cluster down
  # Without its record of the workers, the autoscaler sets each up and starts it again.
  - rm -f ~/balatro-rl/ray/cluster-*.state
  - . ~/balatro-rl/env.sh && balatro-rl cluster up --host HEAD_IP --autoscaling-config ~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - . ~/balatro-rl/env.sh && balatro-rl cluster down && balatro-rl cluster up --join $RAY_HEAD_IP
