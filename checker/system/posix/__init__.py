"""The system calls of Linux and macOS."""
