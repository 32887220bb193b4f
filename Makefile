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
# So do the tables of faulty hosts and of grants, which show that nothing passes wrongly.
SLOWEST := tests/action tests/oauth tests/observe tests/model tests/boundary/test_floods.py \
	tests/config/test_any_bytes.py tests/discovery/test_command_line.py tests/reports/test_any_text.py \
	tests/setup/test_first_run.py \
	tests/access/test_edits.py::test_the_other_edits_through_the_command \
	tests/boundary/test_envelope.py::test_a_gateway_may_turn_a_wrapping_down_in_any_way \
	tests/boundary/test_hosts.py::test_sound_gateways_pass_all_that_apply \
	tests/boundary/test_hosts.py::test_waiting_for_a_gateways_fixed_port_does_not_count_against_a_run \
	tests/boundary/test_mistakes.py::test_a_host_may_turn_a_mistake_down_in_any_way \
	tests/boundary/test_oracle.py::test_a_sound_host_passes_all_that_apply \
	tests/control/test_faults.py::test_record_killed_at_any_write_is_never_green_early_and_can_be_run_again \
	tests/explore/test_command.py::test_a_sound_host_raises_no_alarm \
	tests/fix/test_command.py::test_a_leftover_waiver_does_not_shift_the_ones_to_delete \
	tests/fix/test_command.py::test_an_edited_file_keeps_its_owner \
	tests/fix/test_command.py::test_nothing_is_written_if_a_file_changes_during_the_runs \
	tests/policy/test_command.py::test_fix_meets_the_policy_and_its_record_needs_no_grant \
	tests/reports/test_command_line.py::test_each_green_run_of_the_demo_is_short_and_says_what_it_did_not_check

test-slow: $(READY)
	$(PYTEST) -m "slow and not external" $(SLOWEST:%=--deselect %)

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
