"""Ask git about the repository: its files, its commits and their content."""
