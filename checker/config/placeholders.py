"""The placeholders in a host's entry, such as `{port}`, which each run fills in."""

import re

_SIMPLE = "mcp_config|task|prompt|model_url|port|decision_log|home"
PLACEHOLDER = re.compile(r"\{(?:(" + _SIMPLE + r")|(url|command|render|catalogue):([^{}\n]+))\}")
