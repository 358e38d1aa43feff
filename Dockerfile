# One image for the gateway and the four workers.
FROM python:3.11-slim

# For parsing with `mapping=wordnet`.
RUN apt-get update && apt-get install --yes --no-install-recommends wordnet-base && rm -r /var/lib/apt/lists

# PyTorch's CPU build is gigabytes smaller than PyPI's. docker-compose.gpu.yml asks for PyPI's, which has CUDA.
# open_clip needs torchvision, which works only beside the torch of the same index.
ARG TORCH_INDEX_URL=https://download.pytorch.org/whl/cpu
ENV PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1
COPY requirements.lock /source/
RUN pip install --constraint /source/requirements.lock --no-deps --index-url "$TORCH_INDEX_URL" torch torchvision

COPY . /source
RUN pip install --constraint /source/requirements.lock "/source[open-clip]" && rm -r /source

RUN useradd --create-home --uid 1000 vidsg && install --directory --owner vidsg /data /cache
USER vidsg
WORKDIR /home/vidsg
# The image has no C compiler, which the kernels that torch compiles on first use would need.
ENV VIDSG_HOME=/data XDG_CACHE_HOME=/cache TORCH_DISABLE_NATIVE_JIT=1

EXPOSE 8000
CMD ["vidsg", "serve", "--host", "0.0.0.0", "--port", "8000"]
