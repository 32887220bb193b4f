"""Limits on the size of what we read from files and other programs. The docs list them too."""

MESSAGE_BYTES = 64 * 2**20
"""The size of one MCP message, of one file, and of all that one server lists."""

SIZE_LIMIT = f"size limit of {MESSAGE_BYTES // 2**20} MiB"
"""How a message names `MESSAGE_BYTES`."""

PAGES = 10_000
"""The pages of one list, such as a server's tools."""

ITEMS = 200_000
"""The entries of one list."""

NESTING = 100
"""The depth of nested arrays and objects in JSON or YAML."""

JSON_VALUES = 6_000_000
"""The values in one JSON text. Many tiny values take far more memory than their bytes suggest."""

YAML_NODES = 200_000
"""The nodes of one YAML file, with its aliases expanded."""

HOST_OUTPUT_BYTES = 32 * 2**20
"""The output that a host may print in one run."""

MODEL_REQUESTS = 200
"""Requests that a host may send to the model in one run, unless `limits` says otherwise."""

SLOW_RUN_SECONDS = 180
"""The time for one run of a host that is known to start slowly, unless `limits` says otherwise."""
