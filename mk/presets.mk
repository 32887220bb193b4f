# The five coding agents, pinned, through `checker verify`. Needs Linux, and Node.js 20 or later.

PRESET_TOOLS := $(TOOLS)/presets
PRESET_PYTEST := PRESET_PROGRAMS=$(PRESET_TOOLS)/bin ISOLATED=required tests/isolated.sh \
	$(PYTEST) -m external

.PHONY: test-presets test-presets-all lock-presets

test-presets: $(READY) $(PRESET_TOOLS)/.ready
	$(PRESET_PYTEST) tests/presets --ignore tests/presets/test_all_cases.py

# Not for CI: every case on every agent takes long.
test-presets-all: $(READY) $(PRESET_TOOLS)/.ready
	$(PRESET_PYTEST) tests/presets/test_all_cases.py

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
