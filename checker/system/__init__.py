"""Reads and writes files, starts and ends processes, and holds all that differs by system.

`posix` and `windows` have the same modules with the same names in them, and `native` chooses.
"""
