"""Checks values against JSON Schemas that may be hostile. Start at `validator.fits`."""
