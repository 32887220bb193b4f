# The model of access, held to the five coding agents on generated settings. They are installed as
# in presets.mk. ORACLE_SEEDS is a number of seeds, or a range such as 100:200.

ORACLE_PYTEST = $(PRESET_PYTEST) tests/oracle

.PHONY: test-oracle test-oracle-all

test-oracle: $(READY) $(TOOLS)/presets/.ready
	ORACLE_AGENTS="claude-code codex" ORACLE_SEEDS=10 ORACLE_EDITS=1 $(ORACLE_PYTEST)

ORACLE_SEEDS ?= 100
ORACLE_EDITS ?= 5

# Not for CI: it starts the agents about a thousand times.
test-oracle-all: $(READY) $(TOOLS)/presets/.ready
	ORACLE_SEEDS=$(ORACLE_SEEDS) ORACLE_EDITS=$(ORACLE_EDITS) $(ORACLE_PYTEST)
