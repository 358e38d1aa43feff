# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up --detach --build
# Each worker sees every GPU, and takes the next one in turn: they agree through the cache volume.
x-gpu: &gpu
  deploy:
    resources:
      reservations:
        devices:
          - driver: nvidia
            count: all
            capabilities: [gpu]

services:
  migration:
    build:
      args:
        TORCH_INDEX_URL: https://pypi.org/simple
  aligner: *gpu
  grounder: *gpu
  trainer: *gpu
