"""Stands in for a browser: notes the address in a file, and follows its redirects."""

import sys
import urllib.request
from pathlib import Path

log, address = sys.argv[1:]
with Path(log).open("a") as file:
    print(address, file=file)
urllib.request.build_opener(urllib.request.HTTPCookieProcessor()).open(address).read()
