"""What `init --github` adds: the workflows, the code owners, and what a runner needs.

The files          writing.py (start here), workflows.py, workflow_files.py, code_owners.py,
                   action_name.py
What a run starts  started.py, command_uses.py
What a job needs   runner.py, runner_variables.py, agent_packages.py, clone.py
What may not work  obstacles.py, advice.py
"""
