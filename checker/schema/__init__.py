"""Reasons about JSON Schemas that may be hostile: `validator.fits` and `inclusion.is_within`."""
