"""The one OAuth client, for discovery, `checker login` and the guard.

tokens      the token to send to a server, and what its refusal means
challenge   what a refusal says, and whether a server uses OAuth at all
store       where a login is kept, and what the next sign-in needs to know
client      gets and refreshes tokens
grants      the ways to get a token with no person present
dpop        tokens that are bound to a key
renewal     keeps a refresh safe from other processes, a read-only store and interrupts
login       the sign-in in a browser

The last five load the MCP SDK, which is slow, so they are imported only when needed.
"""

from checker.protocol.oauth.tokens import ClientCredentials, Tokens

__all__ = ["ClientCredentials", "Tokens"]
