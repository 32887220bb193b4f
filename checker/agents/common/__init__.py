"""What the agents' adapters share.

The interface     agent.py (a line of the table), adapter.py, launch.py, restrict.py
Reading           settings.py (a file, and what is left of it), draft.py (the setup being built)
                  loading.py (a file that the agent may pass over), home.py (a person's own files)
Usual contents    servers/, hooks.py, plugins.py, jobs.py
For runs          run_hooks.py
Unknown forms     opaque.py
For tasks         allowlists.py
For `fix --guard` guard_form.py
Helpers           commands.py, editing.py
"""
