"""The text of the commands that print something other than a `Report`."""
