"""Reads JSON, JSONC, YAML and TOML as JSON values, and finds where each value is written.

Each format has a `Document` class (see `document`) that is built from a text and its file's name.
"""
