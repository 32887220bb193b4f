"""What was seen in one run. Nothing here judges."""
