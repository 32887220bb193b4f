"""Reads and writes files, and starts and ends processes. POSIX-only calls are all in `posix`."""
