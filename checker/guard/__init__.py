"""`checker guard`: a stdio proxy that holds one server to its baseline while an agent runs.

A host starts it with every session, so it reads the stored baseline and never the config.

pipes.py      the server's process, and the bytes between it and the host
proxy.py      what becomes of each message
messages.py   refuses a message that could be read in two ways
lists.py      the guard's own requests for the server's lists
drift.py      what the host is shown in place of what the server lists
requests.py   which calls and reads are refused, and in what words
recorded.py   the baseline of one server and one task
log.py        `--log`, and the lines on stderr
"""

ON_DRIFT = ("block", "pin", "log")
"""What to do about a definition that differs from the baseline, from the strictest choice on."""
DEFAULT_ON_DRIFT = "pin"
