"""Reads each server's catalogue, from a saved file or from the server. No tool is called."""
