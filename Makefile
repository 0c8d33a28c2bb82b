PYTHON ?= python3
DATA ?= synthetic
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps

.PHONY: bench test lint lock

bench: .venv/installed
	$(BIN)/layoutbench run "$(DATA)" $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist loadgroup -m "not slow" $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Needs uv. ARGS=--upgrade moves every library to its newest version.
lock:
	uv pip compile --quiet --universal --python-version 3.14 --no-header --no-annotate $(ARGS) \
		pyproject.toml -o requirements.lock
	uv pip compile --quiet --universal --python-version 3.14 --no-header --no-annotate $(ARGS) \
		pyproject.toml --all-extras -c requirements.lock -o requirements-dev.lock

.venv/installed: requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 14) or sys.exit("layoutbench needs Python 3.14 or later. Name one: make PYTHON=python3.14")'
	$(PYTHON) -m venv .venv
	$(INSTALL) -r requirements.lock
	$(INSTALL) -e .
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.lock
	$(INSTALL) -r requirements-dev.lock
	@touch $@
