PYTHON ?= python3
BIN = .venv/bin
PYTEST = $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile
ENVIRONMENT_TESTS = tests/gym_envs/test_gymnasium.py tests/gym_envs/test_seeds_and_limits.py \
	tests/golden/test_golden_environments.py \
	$(patsubst %,tests/env/test_%.py,environments muggins observing ranks_task render workers)

.PHONY: train test test-slow test-oldest test-rllib lint bench

train: .venv/installed
	$(BIN)/python train.py $(ARGS)

test: .venv/installed-dev lint
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: .venv/installed-dev
	$(PYTEST) -m slow $(ARGS)

# The environments, on the lower ends of pyproject.toml's ranges for Gymnasium and PettingZoo.
test-oldest: .venv/installed-dev
	$(BIN)/pip install --no-deps --upgrade --target .venv/oldest gymnasium==1.2.2 pettingzoo==1.26.0
	PYTHONPATH=$(CURDIR)/.venv/oldest $(BIN)/pytest $(ENVIRONMENT_TESTS) $(ARGS)

# RLlib pins an older Gymnasium, so it and what else it needs get a folder of their own.
test-rllib: .venv/installed-dev .venv/rllib/installed
	PYTHONPATH=$(CURDIR)/.venv/rllib $(BIN)/pytest tests/gym_envs/rllib_recipe.py $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python benchmarks/speed.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e ".[dev,trainers]"
	touch $@ .venv/installed

.venv/rllib/installed: examples/trainers/requirements-rllib.txt | $(BIN)/pip
	$(BIN)/pip install --no-deps --upgrade --target .venv/rllib -r $<
	touch $@
