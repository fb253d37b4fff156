# A cluster on machines that you reach by SSH, for `ray up`. Fill in the three addresses and the user.
# From the repository's root:
#   balatro-rl keys keys && pip wheel --no-deps --wheel-dir dist .
#   ray up cluster/deploy/ray-up.yaml
#   balatro-rl train cluster --address HEAD_IP --keys keys
# The machines need the Python version and the processor family that the wheel was built with.
cluster_name: balatro-rl

provider:
  type: local
  head_ip: HEAD_IP
  worker_ips: [WORKER_IP_1, WORKER_IP_2]

auth:
  ssh_user: USER

min_workers: 2
max_workers: 2

file_mounts:
  ~/balatro-rl/dist: ./dist
  ~/balatro-rl/keys: ./keys
  ~/balatro-rl/constraints.txt: ./constraints.txt

setup_commands:
  - python3 -m venv ~/balatro-rl/venv
  - ~/balatro-rl/venv/bin/pip install -c ~/balatro-rl/constraints.txt ~/balatro-rl/dist/*.whl
  - |
    cat > ~/balatro-rl/env.sh <<'END'
    export PATH=~/balatro-rl/venv/bin:$PATH BALATRO_RL_KEYS=~/balatro-rl/keys
    export RAY_AUTH_MODE=token RAY_AUTH_TOKEN_PATH=~/balatro-rl/keys/ray.token
    export RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/
    cd ~/balatro-rl
    END

head_setup_commands:
  - command -v redis-server || sudo apt-get install -y redis-server

# `cluster up --no-ray` adds Redis and the engine workers to the Ray that the launcher manages.
head_start_ray_commands:
  - . ~/balatro-rl/env.sh && balatro-rl cluster down && balatro-rl cluster up --no-ray --host HEAD_IP
  - >-
    . ~/balatro-rl/env.sh && BALATRO_RL_REDIS=redis://HEAD_IP:8267/0
    ray start --head --node-ip-address HEAD_IP --dashboard-host HEAD_IP
    --autoscaling-config ~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - . ~/balatro-rl/env.sh && balatro-rl cluster down && balatro-rl cluster up --no-ray --join $RAY_HEAD_IP
  - >-
    . ~/balatro-rl/env.sh && BALATRO_RL_REDIS=redis://$RAY_HEAD_IP:8267/0
    ray start --address $RAY_HEAD_IP:6379
