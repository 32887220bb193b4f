"""Reads `checker.yaml` and the files that it names into a `model.Config`. Start at `load.py`.

The file itself    schema.py (its keys), validate.py, model.py (the loaded form), context.py
Its sections       servers.py, tasks.py, hosts.py, arguments.py (argument rules), leftovers.py
Agents' files      scan/ finds them, agent_files.py opens them, imports.py takes servers and rules
The agents         setups.py reads those files together, named_files.py adds the files they name
                   personal.py adds a person's own files, for `access --user`
                   equal_settings.py tells which projects can share a host
A server's entry   secrets.py, pins.py, locks.py, origins.py
A host's entry     placeholders.py
What is stored     concealment.py, which uses command_lines.py, packages.py and literals.py
"""
