# Benchmarks. Not tests: they print figures and hold nothing to a time.

PEERS := $(TOOLS)/peers
SERVERS := $(TOOLS)/servers

.PHONY: bench bench-guard

bench: $(READY) bench-guard $(PEERS)/mcpdrift/.ready $(PEERS)/mcp-warden/.ready $(SERVERS)/.ready
	tests/isolated.sh $(BIN)/python benchmarks/speed.py --checker $(BIN)/checker \
		--mcpdrift $(PEERS)/mcpdrift/bin/mcpdrift --mcp-warden $(PEERS)/mcp-warden/bin/mcp-warden
	tests/isolated.sh $(BIN)/python benchmarks/real_servers.py --checker $(BIN)/checker \
		--mcpdrift $(PEERS)/mcpdrift/bin/mcpdrift --servers $(SERVERS)
	$(BIN)/python benchmarks/touched.py --checker $(BIN)/checker
	$(BIN)/python benchmarks/boundary.py
	$(BIN)/python benchmarks/scan.py
	$(BIN)/python benchmarks/audit.py --checker $(BIN)/checker

bench-guard: $(READY) $(PEERS)/bastiongateway/.ready
	tests/isolated.sh $(BIN)/python benchmarks/guard.py --checker $(BIN)/checker \
		--bastiongate $(PEERS)/bastiongateway/bin/bastiongate

$(PEERS)/bastiongateway/.ready: PEER := bastiongateway==0.14.0
$(PEERS)/mcpdrift/.ready: PEER := mcpdrift==0.1.0
$(PEERS)/mcp-warden/.ready: PEER := mcp-warden-cli==2.2.0
$(PEERS)/%/.ready: | $(READY)
	$(UV) venv -q --allow-existing --python $(BIN)/python $(@D)
	$(UV) pip install -q --compile-bytecode --python $(@D)/bin/python $(PEER)
	touch $@

$(SERVERS)/.ready: mk/bench.mk | $(READY)
	$(UV) venv -q --allow-existing --python $(BIN)/python $(@D)
	$(UV) pip install -q --compile-bytecode --python $(@D)/bin/python -c requirements-dev.txt \
		mcp-server-git==2026.10.19 mcp-server-time==2026.10.19
	npm install --silent --ignore-scripts --no-audit --no-fund --prefix $(@D) \
		@modelcontextprotocol/server-filesystem@2.3.0 @modelcontextprotocol/server-memory@2026.8.31 \
		@modelcontextprotocol/server-everything@2026.8.31
	touch $@

# Not part of `bench`: the search takes a quarter of an hour, and the starts need Claude Code.
.PHONY: bench-explore bench-starts

bench-explore: $(READY)
	tests/isolated.sh $(BIN)/python benchmarks/explore.py

bench-starts: $(READY) $(TOOLS)/presets/.ready
	ISOLATED=required tests/isolated.sh $(BIN)/python benchmarks/starts.py \
		$(TOOLS)/presets/bin/claude $(BIN)/checker $(OTHER_CHECKER)
