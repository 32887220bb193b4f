command: [python, agent.py, "{prompt}"]
env: {CREWAI_DISABLE_TELEMETRY: "true", CREWAI_TRACING_ENABLED: "false", OTEL_SDK_DISABLED: "true"}
