"""The one model of what an agent may call. Nothing here knows an agent's keys, or does I/O.

rules.py        levels, rules, and the decision on one tool
hints.py        what a tool's annotations claim, as conditions that a rule can have
names.py        how an agent joins names, and examples of the names that patterns match
widening.py     whether one set of rules allows more than another, for every possible name
setup.py        one agent in one project: its servers, its actors and its residue
comparison.py   whether one setup allows more than another
reach.py        the level of each tool that the catalogues list today
running.py      which of those tools a main agent may run
tasks.py        a task's allowlist; decision.py applies it to one call
"""
