# `init`, `fix --guard`, `record` and `verify` on the real agents. See presets.mk for what they need.

.PHONY: test-fix test-fix-all

FIXES_IN_CI := (claude or codex) and not codex-default

test-fix: $(READY) $(TOOLS)/presets/.ready
	$(PRESET_PYTEST) tests/fix -k "$(FIXES_IN_CI)"
	$(PRESET_PYTEST) tests/policy

# Not for CI, for their time: the other three agents, Codex with no settings, and a remote server.
test-fix-all: $(READY) $(TOOLS)/presets/.ready $(TOOLS)/oauth/.ready
	OAUTH_MODULES=$(TOOLS)/oauth/node_modules $(PRESET_PYTEST) tests/fix -k "not ($(FIXES_IN_CI))"
