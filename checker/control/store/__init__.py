"""The records under `.checker/changes`, and the history that they and git give."""
