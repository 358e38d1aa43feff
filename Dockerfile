# One image for the gateway and the four workers.
FROM python:3.11-slim

# For parsing with `mapping=wordnet`.
RUN apt-get update && apt-get install --yes --no-install-recommends wordnet-base && rm -r /var/lib/apt/lists

# PyTorch's CPU build is gigabytes smaller than PyPI's. docker-compose.gpu.yml asks for PyPI's, which has CUDA.
ARG TORCH_INDEX_URL=https://download.pytorch.org/whl/cpu
ENV PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1
RUN pip install --index-url "$TORCH_INDEX_URL" "torch>=2.13"

COPY . /source
RUN pip install /source && rm -r /source

RUN useradd --create-home --uid 1000 vidsg && install --directory --owner vidsg /data /cache
USER vidsg
WORKDIR /home/vidsg
ENV VIDSG_HOME=/data XDG_CACHE_HOME=/cache

EXPOSE 8000
CMD ["vidsg", "serve", "--host", "0.0.0.0", "--port", "8000"]
