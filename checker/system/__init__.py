"""Reads and writes files, and starts and ends processes."""
