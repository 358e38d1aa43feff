PYTHON ?= python3
# On Linux PyPI's torch brings CUDA. For a machine without a GPU, the small build is
#   make setup TORCH='torch --index-url https://download.pytorch.org/whl/cpu'
TORCH ?= torch
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint requirements.lock

.PHONY: setup demo test lint lock

setup: .venv/installed

# torch comes first and alone, since Debian 12's pip cannot install its dependencies from PyTorch's own index.
.venv/installed: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "vidsg needs Python 3.11+: set PYTHON=")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) --no-deps $(TORCH)
	$(INSTALL) --editable '.[dev]'
	touch $@

# `make demo VIDEO=my.mp4` takes your own. The path goes through the environment, so any name is safe.
demo: setup
	@$(BIN)/python examples/demo.py $${VIDEO:+"$$VIDEO"}

test: setup
	$(BIN)/pytest

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# After a change to pyproject.toml. It needs uv, and keeps every version that still fits unless given UPGRADE=--upgrade.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-annotate $(UPGRADE) \
		--custom-compile-command 'make lock' --output-file requirements.lock pyproject.toml
