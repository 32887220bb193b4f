"""What to try: the cases, and the tools that play their roles."""
