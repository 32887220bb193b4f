# The protocol's official conformance suite, pinned. Not for CI, which has no time left for it.

CONFORMANCE := $(TOOLS)/conformance
NODE_24 := $(TOOLS)/node-24
NPM_24 := PATH="$(NODE_24)/bin:$$PATH" npm --silent --ignore-scripts --no-audit --no-fund

.PHONY: test-conformance lock-conformance

test-conformance: $(READY) $(CONFORMANCE)/.ready
	CONFORMANCE_MODULES=$(CONFORMANCE)/node_modules PATH="$(NODE_24)/bin:$$PATH" \
		tests/isolated.sh $(PYTEST) -m external tests/conformance

lock-conformance: $(NODE_24)/.ready
	cd tests/conformance && $(NPM_24) install --package-lock-only --omit-lockfile-registry-resolved

$(CONFORMANCE)/.ready: $(wildcard tests/conformance/package*.json) | $(NODE_24)/.ready
	mkdir -p $(@D)
	cp $^ $(@D)
	cd $(@D) && $(NPM_24) ci
	touch $@

$(NODE_24)/.ready:
	$(MAMBA) create -qy -p $(@D) --override-channels -c conda-forge nodejs=24.16.0
	touch $@
