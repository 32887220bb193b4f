command: [node, service.mjs, "{port}"]
setup: [curl, -sS, "http://127.0.0.1:{port}/", --data-urlencode, "task={task}", --data-urlencode, "prompt={prompt}"]
env: {OPENAI_AGENTS_DISABLE_TRACING: "1"}
