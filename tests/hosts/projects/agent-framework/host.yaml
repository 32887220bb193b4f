command: [python, agent.py, "{prompt}"]
env: {AGENT_FRAMEWORK_USER_AGENT_DISABLED: "true"}
