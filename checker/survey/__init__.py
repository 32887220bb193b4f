"""Gather the current state and the stored one for `verify` and `record`.

Start with `gather.py`. `subject.py` and `report.py` pass the result on to the cases and reports.
"""
