"""Account for every key of a settings file: it is stored, or it is known to be unrelated."""
