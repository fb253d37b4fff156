# From the repository's root: docker build -f cluster/deploy/Dockerfile -t balatro-rl .
FROM python:3.11-slim-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev
RUN python -m venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /src
COPY constraints.txt .
# For a GPU learner: --build-arg TORCH_INDEX=https://pypi.org/simple, as compose-gpu.yaml does
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install --no-deps --index-url "$TORCH_INDEX" "$(grep '^torch==' constraints.txt)"
COPY . .
RUN pip install -c constraints.txt . \
    && cd / && python -c 'import balatro_engine; assert balatro_engine.COMPILED'

FROM python:3.11-slim-bookworm AS app
# KubeRay's probes use wget.
RUN apt-get update && apt-get install -y --no-install-recommends redis-server wget \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 balatro \
    && install -d -o balatro -g balatro /data /data/runs /data/redis \
    && install -d -m 700 -o balatro -g balatro /keys
COPY --from=build /opt/venv /opt/venv
USER 1000:1000
# KubeRay starts Ray in a login shell, which resets the PATH.
RUN echo 'PATH=/opt/venv/bin:$PATH' >> /home/balatro/.profile
# For KubeRay, which runs `ray start` itself. Without this file Ray asks cloud metadata services who it is,
# and without this address it reports home that reporting is off.
RUN echo '{}' > /home/balatro/ray_bootstrap_config.yaml
ENV RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/
ENV PATH=/opt/venv/bin:$PATH HOME=/home/balatro PYTHONUNBUFFERED=1
WORKDIR /data
CMD ["balatro-rl", "--help"]

# A display, software OpenGL and the libraries that Proton expects. The game and Proton are mounted.
FROM app AS real-game
USER root
RUN dpkg --add-architecture i386 && apt-get update \
    && apt-get install -y --no-install-recommends xvfb xauth libgl1 libgl1-mesa-dri libvulkan1 libfreetype6 \
        libxcursor1 libxi6 libxrandr2 libc6:i386 libstdc++6:i386 libfreetype6:i386 \
    && rm -rf /var/lib/apt/lists/*
USER 1000:1000
ENV BALATRO_RL_GAME=/game BALATRO_RL_PROTON=/proton

FROM app
