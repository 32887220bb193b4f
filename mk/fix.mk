# `init`, `fix --guard`, `record` and `verify` on the real agents. See presets.mk for what they need.

.PHONY: test-fix test-fix-all

test-fix: $(READY) $(TOOLS)/presets/.ready
	$(PRESET_PYTEST) tests/fix -k "claude or codex"
	$(PRESET_PYTEST) tests/policy

# Not for CI: the other three agents take long to start, and a remote server is a further journey.
test-fix-all: $(READY) $(TOOLS)/presets/.ready $(TOOLS)/oauth/.ready
	OAUTH_MODULES=$(TOOLS)/oauth/node_modules $(PRESET_PYTEST) tests/fix -k "not (claude or codex)"
