"""The modules of this system, from `posix` or `windows`."""

import sys

if sys.platform == "win32":
    from checker.system.windows import children, descriptors, folders, own_process
else:
    from checker.system.posix import children, descriptors, folders, own_process

__all__ = ["children", "descriptors", "folders", "own_process"]
