"""The servers in a settings file: where they are, how each is started, and the rules inside."""
