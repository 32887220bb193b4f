"""The base classes and helpers that the agents' modules share.

Describing an agent   agent.py, launch.py (starting it), remedies.py (narrowing its settings)
Base readers          files.py, server_file.py, composite.py, accounting/ (all other settings)
Shared readers        plain.py, hooks_file.py, plugin_code.py, unknown.py
Helpers               editing.py, login.py, names.py, variables.py
"""
