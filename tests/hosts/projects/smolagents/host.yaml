command: [python, agent.py, "{prompt}"]
