"""The built-in host, as a program of its own. `hosts/reference.py` starts it."""
