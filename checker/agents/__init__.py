"""All that we know of each agent: its files, how to read them, and how to start it.

To add an agent, write a folder whose `__init__.py` defines an `ADAPTER`, and give it a line in
`table.py`. Nothing here knows `checker.yaml` or how a case is run.

table.py      the agents and their files, as data
kinds.py      which kind of file a path is
opening.py    which agent a file belongs to
reading.py    from files to one setup for each agent and project
guarding.py   `checker guard` in front of a server's command or address
common/       what the adapters share
"""
