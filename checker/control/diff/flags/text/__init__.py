"""The flags that look at the words of a change: at every string that is new in it."""
