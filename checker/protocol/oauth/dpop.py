"""Tokens that work only with a proof of a private key (DPoP, RFC 9449).

They are asked for only if the server takes no others. Many authorization servers offer them, and
a server that expects a Bearer token refuses one.

The SDK has no DPoP and stores no token of that type. So such a token is stored under a type of our
own, with its key among its extra fields, and the two are always replaced together.
"""

import dataclasses
import hashlib
import secrets
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import httpx2
import jwt
from cryptography.hazmat.primitives.asymmetric import ec
from jwt.algorithms import ECAlgorithm
from jwt.utils import base64url_encode
from mcp.client import oauth as sdk

from checker.protocol.http import Token
from checker.protocol.oauth import challenge

_BOUND = "checker-dpop"
_KEY = "checker_dpop_key"


class Steps(sdk.OAuthSteps):
    """The SDK's steps, with a proof on each request for a token that is to be bound."""

    _is_required = False

    async def discover(self, ctx: sdk.StepContext, /) -> sdk.Discovery:
        async def note(response: httpx2.Response) -> None:
            if response.status_code == 401:
                offered = challenge.schemes(response.headers.get("www-authenticate", ""))
                self._is_required |= "dpop" in offered and "bearer" not in offered

        return await super().discover(_hooked(ctx, response=note))

    async def finish_authorization(
        self,
        ctx: sdk.StepContext,
        pending: sdk.PendingAuthorization,
        callback_url: str,
        /,
        **params: str | None,
    ) -> sdk.Tokens:
        step = super().finish_authorization
        return await _proved(ctx, self._key(), lambda at: step(at, pending, callback_url, **params))

    async def request_tokens(
        self,
        ctx: sdk.StepContext,
        discovery: sdk.Discovery,
        client: sdk.RegisteredClient | None,
        scopes: Sequence[str],
        /,
        **params: str | None,
    ) -> sdk.Tokens:
        step = super().request_tokens
        return await _proved(
            ctx, self._key(), lambda at: step(at, discovery, client, scopes, **params)
        )

    async def refresh(
        self, ctx: sdk.StepContext, tokens: sdk.Tokens, /, **params: str | None
    ) -> sdk.Tokens:
        step = super().refresh
        return await _proved(ctx, tokens.extra.get(_KEY), lambda at: step(at, tokens, **params))

    def _key(self) -> str | None:
        if not self._is_required:
            return None
        return ECAlgorithm.to_jwk(ec.generate_private_key(ec.SECP256R1()))


def to_send(tokens: sdk.Tokens) -> Token:
    """Return the access token, with the means to prove its key if it is bound to one."""
    if tokens.token_type != _BOUND or _KEY not in tokens.extra:
        return Token(tokens.access_token)
    digest = base64url_encode(hashlib.sha256(tokens.access_token.encode()).digest()).decode()
    return Token(tokens.access_token, _prover(tokens.extra[_KEY], ath=digest))


async def _proved(
    ctx: sdk.StepContext, key: str | None, step: Callable[[sdk.StepContext], Awaitable[sdk.Tokens]]
) -> sdk.Tokens:
    """Run a step that asks for tokens, and bind them to `key` if there is one."""
    if key is None:
        tokens = await step(ctx)
        # The extra fields are the authorization server's, and it does not get to choose a key.
        extra = {name: value for name, value in tokens.extra.items() if name != _KEY}
        return tokens.model_copy(update={"extra": extra})
    prove, nonce = _prover(key), ""

    async def sign(request: httpx2.Request) -> None:
        request.headers["dpop"] = prove(request, nonce)

    try:
        tokens = await step(_hooked(ctx, request=sign))
    except sdk.OAuthError as error:
        if error.error_code != challenge.USE_NONCE or not error.response:
            raise
        nonce = error.response.headers.get("dpop-nonce", "")
        tokens = await step(_hooked(ctx, request=sign))
    kind = _BOUND if tokens.token_type.lower() == "dpop" else tokens.token_type
    return tokens.model_copy(update={"token_type": kind, "extra": tokens.extra | {_KEY: key}})


def _prover(key: str, **claims: str) -> Callable[[httpx2.Request, str], str]:
    private = jwt.PyJWK.from_json(key).key
    header = {"typ": "dpop+jwt", "jwk": ECAlgorithm.to_jwk(private.public_key(), as_dict=True)}

    def prove(request: httpx2.Request, nonce: str) -> str:
        address = request.url.copy_with(userinfo=b"", query=None, fragment=None)
        about = {"htm": request.method, "htu": str(address), **({"nonce": nonce} if nonce else {})}
        once = {"iat": int(time.time()), "jti": secrets.token_urlsafe()}
        return jwt.encode({**claims, **about, **once}, private, "ES256", header)

    return prove


def _hooked(ctx: sdk.StepContext, **hooks: Callable[[Any], Awaitable[None]]) -> sdk.StepContext:
    """Return the context, with HTTP clients that call these on each request or response."""

    def http_client() -> httpx2.AsyncClient:
        client = (ctx.http_client_factory or httpx2.AsyncClient)()
        client.event_hooks = {event: [hook] for event, hook in hooks.items()}
        return client

    return dataclasses.replace(ctx, http_client_factory=http_client)
