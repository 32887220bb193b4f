"""The job of `checker access`: list what each agent may call, from the files and the baseline."""
