"""Works out and proves the edits of `checker fix`. Nothing here writes to the repository."""
