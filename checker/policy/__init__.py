"""Decides whether a task allows a call. Start at `decision.decide`."""
