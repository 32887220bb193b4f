"""`checker guard`: a proxy that holds one server to its baseline while an agent runs.

A host starts it with every session, so it reads the stored baseline and never the config.

relay.py      the lines to and from the host, and the threads that move them
local.py      a server that the guard starts
remote.py     a server at a URL
address.py    `--url` and `--header`
renewal.py    a new session, once a remote server has forgotten the old one
proxy.py      what becomes of each message
messages.py   reads a message, and refuses one that could be read in two ways
replies.py    the messages that the guard writes itself
lists.py      the server's lists, as the guard last read them
drift.py      what the host is shown in place of what the server lists
requests.py   which calls and reads are refused, and in what words
skills.py     whether a skill's files are the ones on record
front_matter.py  whether a SKILL.md's front matter says what its entry does
spelling.py   the keys of a call's arguments that a server might take for others
recorded.py   the baseline of one server and one task
log.py        `--log`, and the lines on stderr
"""

ON_DRIFT = ("block", "pin", "log")
"""What to do about a definition that differs from the baseline, from the strictest choice on."""
DEFAULT_ON_DRIFT = "pin"

DOLLAR = "${CHECKER_DOLLAR:-$}"
"""A `$` in the guard's arguments that an agent which fills variables leaves for the guard.

If the agent filled a variable, every user of the machine could see its value in the command line.
"""
