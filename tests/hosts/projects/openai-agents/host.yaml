command: [python, agent.py, "{prompt}"]
env: {OPENAI_AGENTS_DISABLE_TRACING: "1"}
