# The five coding agents, pinned, through `checker verify`. Needs Linux, and Node.js 20 or later.

PRESET_TOOLS := $(TOOLS)/presets
PRESET_PYTEST := PRESET_PROGRAMS=$(PRESET_TOOLS)/bin ISOLATED=required tests/isolated.sh \
	$(PYTEST) -m external

.PHONY: test-presets test-presets-all lock-presets

# Gemini CLI and Copilot CLI are slow to start, so CI takes only their verdicts and their isolation.
PRESETS_IN_CI := not test_all_cases.py and \
	(test_verdicts.py or test_isolation.py or not (gemini or copilot))

test-presets: $(READY) $(PRESET_TOOLS)/.ready
	$(PRESET_PYTEST) tests/presets -k "$(PRESETS_IN_CI)"

# Not for CI: the rest, with every case on every agent.
test-presets-all: $(READY) $(PRESET_TOOLS)/.ready
	$(PRESET_PYTEST) tests/presets -k "not ($(PRESETS_IN_CI))"

lock-presets:
	cd tests/presets && npm install --package-lock-only --ignore-scripts --no-audit --no-fund \
		--omit-lockfile-registry-resolved

# `npm ci` would refuse the lock file, which lacks some other platforms. Two of the packages put
# their program in place with an install script, which is not run here.
$(PRESET_TOOLS)/.ready: tests/presets/package.json tests/presets/package-lock.json
	mkdir -p $(@D)/bin
	cp $^ $(@D)
	cd $(@D) && npm install --ignore-scripts --no-audit --no-fund
	cd $(@D)/bin && platform=linux-$$(node -p process.arch) && \
		ln -sf ../node_modules/.bin/codex ../node_modules/.bin/copilot ../node_modules/.bin/gemini \
			../node_modules/@anthropic-ai/claude-code-$$platform/claude \
			../node_modules/opencode-$$platform/bin/opencode .
	touch $@
