"""The base commit."""
