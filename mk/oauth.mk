# OAuth against oidc-provider, pinned. Needs Node.js 20 or later.

OAUTH_TOOLS := $(TOOLS)/oauth

.PHONY: test-oauth

test-oauth: $(READY) $(OAUTH_TOOLS)/.ready
	OAUTH_MODULES=$(OAUTH_TOOLS)/node_modules tests/isolated.sh \
		$(BIN)/pytest -q -m external tests/oauth

$(OAUTH_TOOLS)/.ready: tests/oauth/package.json tests/oauth/package-lock.json
	mkdir -p $(@D)
	cp $^ $(@D)
	cd $(@D) && npm ci --silent --ignore-scripts --no-audit --no-fund
	touch $@
