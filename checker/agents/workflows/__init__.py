"""Read the workflows that run an agent: GitHub's own, its agentic ones, and other scripts."""
