"""What the agents' adapters share.

The interface     agent.py (a line of the table), adapter.py, launch.py, restrict.py
Reading           settings.py (a file, and what is left of it), draft.py (the setup being built)
Usual contents    servers/, hooks.py, plugins.py, jobs.py
Unknown forms     opaque.py
For tasks         allowlists.py
Helpers           commands.py, editing.py
"""
