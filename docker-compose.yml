# docker compose up --build --scale ray-worker=2 --scale engine-worker=4
# docs/deployment.md has the rest.

x-balatro: &balatro
  image: balatro-rl
  pull_policy: never
  init: true
  restart: unless-stopped
  environment:
    BALATRO_RL_KEYS: /keys
    BALATRO_RL_REDIS: redis://redis:6379/0
  volumes:
    - keys:/keys:ro
    - runs:/data/runs

x-checks: &checks
  interval: 15s
  timeout: 30s
  retries: 8
  start_period: 120s

x-ray: &ray
  <<: *balatro
  shm_size: 2gb
  stop_grace_period: 60s
  healthcheck:
    <<: *checks
    test: [CMD, balatro-rl, cluster, status]

x-own-folder: &own-folder
  type: bind
  read_only: true

services:
  # Makes the CURVE keys, Ray's token and Redis's password, once.
  keys:
    image: balatro-rl
    build:
      context: .
      dockerfile: cluster/deploy/Dockerfile
    command: balatro-rl keys /keys
    volumes:
      - keys:/keys

  redis:
    <<: *balatro
    command:
      - sh
      - -c
      - >-
        exec redis-server --dir /data/redis --appendonly yes --appendfsync always --save ''
        --requirepass "$$(cat /keys/redis.password)"
    volumes:
      - keys:/keys:ro
      - redis:/data/redis
    ports:
      - 127.0.0.1:8267:6379
    healthcheck:
      <<: *checks
      test: [CMD-SHELL, 'REDISCLI_AUTH="$$(cat /keys/redis.password)" redis-cli ping | grep -q PONG']
    depends_on:
      keys:
        condition: service_completed_successfully

  ray-head:
    <<: *ray
    command: balatro-rl cluster up --foreground --host ray-head --redis redis://redis:6379/0 --workers 0
    ports:
      - 127.0.0.1:8265:8265
      - 127.0.0.1:8268:8268
    depends_on:
      redis:
        condition: service_healthy

  ray-worker:
    <<: *ray
    command: >-
      balatro-rl cluster up --foreground --join ray-head --redis redis://redis:6379/0 --workers 0
      --cpus ${RAY_WORKER_CPUS:-2}
    depends_on:
      ray-head:
        condition: service_healthy

  engine-worker:
    <<: *balatro
    command: balatro-rl worker --bind tcp://0.0.0.0:5555 --metrics 0.0.0.0:9100
    healthcheck:
      <<: *checks
      test:
        - CMD
        - python
        - -c
        - from balatro_cluster.workers import Client; Client(patience=20).request(dict(op='status'))
    depends_on:
      redis:
        condition: service_healthy

  tensorboard:
    <<: *balatro
    command: tensorboard --logdir /data/runs --host 0.0.0.0 --port 6006 --load_fast false
    volumes:
      - runs:/data/runs:ro
    ports:
      - 127.0.0.1:6006:6006
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:6006')"]
    depends_on:
      keys:
        condition: service_completed_successfully

  # Your own copy of the game, under Proton. docs/real-game.md has the rest.
  real-game:
    <<: *balatro
    profiles: [real-game]
    image: balatro-rl-real-game
    build:
      context: .
      dockerfile: cluster/deploy/Dockerfile
      target: real-game
    shm_size: 2gb
    stop_grace_period: 60s
    command: >-
      xvfb-run --auto-servernum balatro-rl game launch -n ${REAL_GAMES:-1} --bind tcp://0.0.0.0:5570
      --steamodded /steamodded
    volumes:
      - keys:/keys:ro
      - runs:/data/runs
      - {<<: *own-folder, source: "${BALATRO_DIR:-/set/BALATRO_DIR}", target: /game}
      - {<<: *own-folder, source: "${STEAMODDED_DIR:-/set/STEAMODDED_DIR}", target: /steamodded}
      # Proton keeps a lock file in its own folder.
      - {<<: *own-folder, source: "${PROTON_DIR:-/set/PROTON_DIR}", target: /proton, read_only: false}
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, "from balatro_cluster.real.client import RealGame; RealGame().check_gateway()"]
    depends_on:
      keys:
        condition: service_completed_successfully

  # Submits the experiment and follows its log. The job itself runs on the head.
  trainer:
    <<: *balatro
    restart: "no"
    command: balatro-rl train ${EXPERIMENT:-cluster} backend=workers --address ray-head
    volumes:
      - keys:/keys:ro
      - runs:/data/runs
      - ./experiments:/data/experiments:ro
    depends_on:
      ray-worker:
        condition: service_healthy
      engine-worker:
        condition: service_healthy

volumes:
  keys:
  redis:
  runs:
