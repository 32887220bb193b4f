# Other people's gateways and frameworks, pinned, through `checker verify`. Not for CI: they are
# large, and some take half a minute to start. Needs Linux, curl, npm and micromamba.

HOST_TOOLS := $(TOOLS)/hosts
# What a pinned package depends on is held to the releases before this day.
RELEASED_BEFORE := 2026-12-26
PYTHON_HOSTS := litellm litellm-1.77.5 litellm-1.77.7 contextforge mcp-compressor crewai smolagents \
	agent-framework openai-agents-0.19.4 openai-agents-0.20.0
NODE_HOSTS := vercel-ai-6.0.230 vercel-ai-6.0.231 qwen-code openai-agents-js-0.3.3 \
	openai-agents-js-0.3.7

$(HOST_TOOLS)/litellm/.ready: PINS := 'litellm[proxy]==1.108.22'
$(HOST_TOOLS)/litellm-1.77.%/.ready: PINS = 'litellm[proxy]==$(patsubst litellm-%,%,$(notdir $(@D)))'
$(HOST_TOOLS)/litellm-1.77.%/.ready: RELEASED_BEFORE := 2025-10-10
$(HOST_TOOLS)/contextforge/.ready: PINS := mcp-contextforge-gateway==1.0.7
$(HOST_TOOLS)/mcp-compressor/.ready: PINS := mcp-compressor==0.38.2
$(HOST_TOOLS)/crewai/.ready: PINS := crewai==1.15.44
$(HOST_TOOLS)/smolagents/.ready: PINS := 'smolagents[mcp,openai]==1.26.0' 'mcp<2'
$(HOST_TOOLS)/agent-framework/.ready: PINS := agent-framework-core==1.26.0 \
	agent-framework-openai==1.18.2 mcp==2.4.1 tenacity
$(HOST_TOOLS)/openai-agents-0.%/.ready: PINS = openai-agents==$(patsubst openai-agents-%,%,$(notdir $(@D)))
$(HOST_TOOLS)/openai-agents-js-%/.ready: PINS = \
	@openai/agents@$(patsubst openai-agents-js-%,%,$(notdir $(@D))) zod@3.25.76
$(HOST_TOOLS)/vercel-ai-%/.ready: PINS = ai@$(patsubst vercel-ai-%,%,$(notdir $(@D))) \
	@ai-sdk/mcp@1.0.102 @ai-sdk/openai@3.0.141 zod@4.6.7
$(HOST_TOOLS)/qwen-code/.ready: PINS := @qwen-code/qwen-code@0.24.4

.PHONY: test-hosts

test-hosts: $(READY) $(NODE_22)/.ready $(PYTHON_HOSTS:%=$(HOST_TOOLS)/%/.ready) \
		$(NODE_HOSTS:%=$(HOST_TOOLS)/%/.ready)
	HOST_TOOLS=$(HOST_TOOLS) PATH="$(NODE_22)/bin:$$PATH" ISOLATED=required tests/isolated.sh \
		$(BIN)/pytest -q -m external tests/hosts

$(PYTHON_HOSTS:%=$(HOST_TOOLS)/%/.ready): | $(READY)
	$(UV) venv -q --allow-existing --python $(BIN)/python $(@D)
	$(UV) pip install -q --compile-bytecode --python $(@D)/bin/python \
		--exclude-newer $(RELEASED_BEFORE) $(PINS)
	touch $@

$(NODE_HOSTS:%=$(HOST_TOOLS)/%/.ready):
	npm install --silent --ignore-scripts --no-audit --no-fund --prefix $(@D) \
		--before $(RELEASED_BEFORE) $(PINS)
	touch $@
