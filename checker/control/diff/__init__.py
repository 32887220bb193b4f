"""Finds what differs between two states, and arranges it for a reviewer.

`changes` finds the items that differ, `edits` the places inside them, and `flags` what deserves
attention. `grouping` and `ranking` decide what is shown together, and in which order.
"""
