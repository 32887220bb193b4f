PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
# Other people's programs, installed for the slower suites.
TOOLS := $(abspath .tools)
READY := $(VENV)/.ready
UV := $(BIN)/uv --native-tls
PYTEST := $(BIN)/pytest -q -n auto
unexport PYTHONDONTWRITEBYTECODE
.DELETE_ON_ERROR:

.PHONY: test test-slow test-slow-all test-install demo lint schema lock

test: $(READY)
	$(PYTEST) -m "not slow and not external"

# Left out of CI for its time limit. Their quick tests, and the Action's and OAuth's own targets, run.
SLOWEST := tests/action tests/oauth tests/observe tests/model tests/boundary/test_floods.py \
	tests/config/test_any_bytes.py tests/discovery/test_command_line.py tests/reports/test_any_text.py \
	tests/access/test_edits.py::test_the_other_edits_through_the_command

# A run of the cases waits for seconds, so three workers keep two cores busy.
SLOW_WORKERS = $(shell $(BIN)/python -c 'import os; print(os.cpu_count() * 3 // 2)')

test-slow: $(READY)
	$(PYTEST) -n $(SLOW_WORKERS) -m "slow and not external" $(SLOWEST:%=--deselect %)

test-slow-all: test-slow
	$(PYTEST) -m "slow and not external" $(SLOWEST)

# Installs what is committed, as a wheel and from git, and needs npm.
test-install: $(READY)
	$(BIN)/pytest -q -m external tests/install

demo: $(READY)
	PATH="$(BIN):$$PATH" sh examples/records/demo.sh

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports

schema: $(READY)
	$(BIN)/checker schema > checker.schema.json
	$(BIN)/checker schema --policy > policy.schema.json

lock: $(READY)
	$(UV) pip compile -q --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml requirements-dev.in -o requirements-dev.txt

$(READY): pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q --disable-pip-version-check -r requirements-dev.txt
	$(BIN)/python -m pip install -q --disable-pip-version-check --no-deps -e .
	touch $@

include $(wildcard mk/*.mk)
