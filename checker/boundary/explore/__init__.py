"""Look for leaks that no case names, with random sequences of the cases' own pieces.

sequence.py    a sequence, and the case that it stands for
palette.py     the pieces that apply to a host and a task
generator.py   makes the sequences
experience.py  learns where the host stops
shrinking.py   the smaller sequences that may still leak
runs.py        runs sequences, with the planning and the verdicts of `verify`
search.py      puts all of that together
"""
