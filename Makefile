PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo install test test-quick lint test-slurm test-install test-conda benchmark reference pins

demo: install
	$(BIN)/anchorscreen run

install: .venv/installed

.venv/installed: pyproject.toml envs/requirements.txt
	$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or newer is needed: make PYTHON=…" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --requirement envs/requirements.txt --editable .
	touch $@

.venv/installed-for-tests: .venv/installed envs/requirements-test.txt
	$(BIN)/pip install --quiet --requirement envs/requirements-test.txt
	touch $@

test: lint
	$(BIN)/pytest --numprocesses 2 --dist worksteal

test-quick: .venv/installed-for-tests
	$(BIN)/pytest --numprocesses 2 --dist worksteal -m 'not slow and not install'

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

# Needs root on Debian or Ubuntu. Installs SLURM if it is missing.
test-slurm: .venv/installed-for-tests
	bash tests/with_slurm.sh $(BIN)/pytest -m slurm

test-install: .venv/installed-for-tests
	$(BIN)/pytest -m install

# Needs conda on PATH.
test-conda: .venv/installed-for-tests
	$(BIN)/pytest -m conda

benchmark: .venv/installed-for-tests
	$(BIN)/python -m benchmarks $(PARTS)

reference: install
	$(BIN)/python -m anchorscreen.core.reference

# Needs uv.
PIN := uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate
pins:
	$(PIN) --extra cluster --output-file envs/requirements.txt
	$(PIN) --extra cluster --extra test --constraint envs/requirements.txt --output-file envs/requirements-test.txt
