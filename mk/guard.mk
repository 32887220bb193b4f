# The guard between the SDK's client and real servers, which bench.mk installs. Needs Node.js.

.PHONY: test-guard

test-guard: $(READY) $(SERVERS)/.ready
	REAL_SERVERS=$(SERVERS) tests/isolated.sh $(BIN)/pytest -q -m external tests/guard
