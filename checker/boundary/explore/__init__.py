"""Look for leaks that no case names, with random sequences of the cases' own pieces.

sequence.py   a sequence, and the case that it stands for
palette.py    the pieces that apply to a host and a task
generator.py  makes the sequences
experience.py learns which pieces stop the host
shrinking.py  cuts a leaking sequence down to the fewest pieces
search.py     runs all of that, with the planning and the verdicts of `verify`
"""
