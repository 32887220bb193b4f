command: [node, agent.mjs, "{prompt}"]
