"""The old path of `protocol.oauth.store`. Delete this file once `live.py` imports the new one."""

from checker.protocol.oauth import store

__all__ = ["store"]
