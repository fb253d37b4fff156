# Gives the head, where the learner runs, an NVIDIA GPU. The host needs the NVIDIA Container Toolkit.
#   docker compose -f docker-compose.yml -f cluster/deploy/compose-gpu.yaml up --build
# For a driver before 580, or a GPU such as a V100, first set TORCH_INDEX=https://download.pytorch.org/whl/cu126
services:
  keys:
    build:
      args:
        TORCH_INDEX: ${TORCH_INDEX:-https://pypi.org/simple}

  ray-head:
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
