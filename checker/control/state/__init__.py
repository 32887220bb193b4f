"""The current state, and how it compares with what is stored.

The state is a set of items. An item is one thing that can change, such as a tool, a permission or
a watched file. It has a key, a JSON value and a digest.
"""
