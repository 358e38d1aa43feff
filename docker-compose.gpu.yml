# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up --detach --build
x-gpu: &gpu
  deploy:
    resources:
      reservations:
        devices:
          - driver: nvidia
            count: 1
            capabilities: [gpu]

services:
  migration:
    build:
      args:
        TORCH_INDEX_URL: https://pypi.org/simple
  aligner: *gpu
  grounder: *gpu
  trainer: *gpu
