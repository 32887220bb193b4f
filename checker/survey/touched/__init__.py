"""What a change touches: which servers, hosts and waivers.

`--if-touched` checks only those (`triggers.py`), and `record` tells the branch's own changes from
the others by them (`drift.py`).
"""
