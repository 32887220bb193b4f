"""Sets up a project: its first config, its first baseline and its GitHub workflow."""
