# The vendors' clients and the framework examples, each in a pinned environment of its own.

FRAMEWORKS := openai-agents pydantic-ai langchain fastmcp-proxy claude-agent-sdk
FRAMEWORK_TOOLS := $(TOOLS)/frameworks
NODE_22 := $(TOOLS)/node-22
FRAMEWORK_PYTEST := FRAMEWORK_TOOLS=$(FRAMEWORK_TOOLS) PATH="$(NODE_22)/bin:$$PATH" \
	tests/isolated.sh $(PYTEST) -m external

.PHONY: test-clients test-frameworks test-frameworks-all lock-frameworks

test-clients: $(READY) $(FRAMEWORK_TOOLS)/clients/.ready
	$(FRAMEWORK_PYTEST) tests/model

test-frameworks: test-clients $(FRAMEWORKS:%=$(FRAMEWORK_TOOLS)/%/.ready) \
		$(FRAMEWORK_TOOLS)/vercel-ai/.ready
	$(FRAMEWORK_PYTEST) tests/frameworks -k "not every_case or vercel"

# Not for CI: the Python frameworks take seconds to start, in each of up to 50 runs.
test-frameworks-all: test-frameworks
	$(FRAMEWORK_PYTEST) tests/frameworks -k "every_case and not vercel"

lock-frameworks: $(READY)
	for folder in tests/model $(FRAMEWORKS:%=examples/%); do \
		$(UV) pip compile -q --universal --python-version 3.11 --no-header --no-annotate \
			$$folder/requirements.in -o $$folder/requirements.txt || exit; \
	done
	cd examples/vercel-ai && npm install --package-lock-only --ignore-scripts --no-audit --no-fund \
		--omit-lockfile-registry-resolved

# Compiled at once, because every run starts a fresh interpreter.
define install-pinned
$(UV) venv -q --allow-existing --python $(BIN)/python $(@D)
$(UV) pip sync -q --compile-bytecode --python $(@D)/bin/python $<
touch $@
endef

$(FRAMEWORK_TOOLS)/clients/.ready: tests/model/requirements.txt | $(READY)
	$(install-pinned)

$(FRAMEWORK_TOOLS)/%/.ready: examples/%/requirements.txt | $(READY)
	$(install-pinned)

$(FRAMEWORK_TOOLS)/vercel-ai/.ready: $(wildcard examples/vercel-ai/package*.json) | $(NODE_22)/.ready
	mkdir -p $(@D)
	cp $^ $(@D)
	cd $(@D) && npm ci --silent --ignore-scripts --no-audit --no-fund
	touch $@

# Node.js 22 runs TypeScript as it is.
$(NODE_22)/.ready:
	$(MAMBA) create -qy -p $(@D) --override-channels -c conda-forge nodejs=22.22.3
	touch $@
