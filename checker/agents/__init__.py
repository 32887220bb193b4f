"""All that we know of each agent: its files, how to read them, and how to start it.

To add an agent, write one module or folder that defines an `Agent`, and list it in `table.py`.
`common/` holds the base classes. Nothing here knows `checker.yaml` or how a case is run.
"""
