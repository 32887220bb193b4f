"""The ways in which a client gets a token with no person present."""

import secrets
import time
from collections.abc import Callable

import httpx2
import jwt
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from mcp.client import oauth as sdk

from checker.protocol.faults import RefusedError
from checker.protocol.oauth.tokens import ClientCredentials

EXCHANGE_FAILED = "identity_token_not_exchanged"
"""The `reason` of an error that came from the issuer of an identity token."""

_ASSERTION_SECONDS = 60
_URN = "urn:ietf:params:oauth"


def settings(
    client: ClientCredentials,
    timeout: float,
    http_client: Callable[[], httpx2.AsyncClient],
    on_secret: Callable[[str], object],
) -> sdk.ServerSettings:
    """Unlike the SDK's `ClientCredentialsAuth`, these require the server to list the issuer.

    So a change to `issuer` alone cannot send a secret to another address.
    """
    identity = client.identity_token.strip()
    provider = _identity_provider(identity, client.identity_secret) if identity else None

    async def assertion(context: sdk.GrantContext) -> str:
        if provider is None:
            return client.assertion.strip()
        try:
            grant = await _exchange(identity, provider, context, http_client)
        except sdk.OAuthError as error:
            error.reason = EXCHANGE_FAILED
            raise
        on_secret(grant)
        return grant

    registered = sdk.RegisteredClient(
        issuer=client.issuer,
        client_id=client.client_id,
        client_secret=client.client_secret or None,
        assertion_provider=_signer(client, on_secret) if client.private_key else None,
    )
    is_vouched_for = client.assertion or identity
    try:
        return sdk.ServerSettings(
            client=registered,
            grant=sdk.jwt_bearer(assertion) if is_vouched_for else sdk.client_credentials,
            scopes=" ".join(client.scopes).split(),
            token_timeout=timeout,
        )
    except ValueError as error:
        message = "has an `oauth` that cannot be used"
        raise RefusedError(message, fix="Correct it.", detail=str(error)) from None


def _signer(client: ClientCredentials, on_secret: Callable[[str], object]) -> sdk.AssertionProvider:
    """Return what proves that the client has its key, in place of a secret (RFC 7523)."""
    unusable = RefusedError(
        "has a `private_key` under its `oauth` that cannot be used",
        fix="Give the text of an RSA or P-256 private key in PEM form, with no password.",
    )
    try:
        # A key that was kept in JSON or on one line has its line breaks written out.
        pem = client.private_key.replace("\\n", "\n").encode()
        key = serialization.load_pem_private_key(pem, password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise unusable from None
    if isinstance(key, rsa.RSAPrivateKey):
        algorithm = "RS256"
    elif isinstance(key, ec.EllipticCurvePrivateKey) and isinstance(key.curve, ec.SECP256R1):
        algorithm = "ES256"
    else:
        raise unusable

    async def sign(audience: str) -> str:
        now = int(time.time())
        parties = {"iss": client.client_id, "sub": client.client_id, "aud": audience}
        once = {"iat": now, "exp": now + _ASSERTION_SECONDS, "jti": secrets.token_urlsafe()}
        signed = jwt.encode(parties | once, key, algorithm)
        on_secret(signed)
        return signed

    return sign


def _identity_provider(identity_token: str, secret: str) -> sdk.RegisteredClient:
    """Return who issued the identity token, and to which client.

    The token itself says so. No key of the config does, so no pull request can redirect it.
    """
    try:
        claims = jwt.decode(identity_token, options={"verify_signature": False})
        audience = claims["aud"]
        return sdk.RegisteredClient(
            issuer=claims["iss"],
            client_id=claims.get("azp") or (audience if isinstance(audience, str) else audience[0]),
            client_secret=secret or None,
        )
    except (jwt.PyJWTError, LookupError, TypeError, ValueError):
        raise RefusedError(
            "has an `identity_token` under its `oauth` that cannot be read",
            fix="Give an OpenID Connect ID token: a JWT with the claims `iss` and `aud`.",
        ) from None


async def _exchange(
    identity_token: str,
    provider: sdk.RegisteredClient,
    wanted: sdk.GrantContext,
    http_client: Callable[[], httpx2.AsyncClient],
) -> str:
    """Have the identity provider turn its token into a grant for the server (RFC 8693)."""
    steps = sdk.OAuthSteps()
    context = sdk.StepContext(
        server_url=wanted.server_url,
        settings=sdk.ServerSettings(issuer=provider.issuer, resource=wanted.resource),
        http_client_factory=http_client,
    )
    grant = await steps.request_tokens(
        context,
        await steps.discover(context),
        provider,
        wanted.scopes,
        grant_type=f"{_URN}:grant-type:token-exchange",
        subject_token=identity_token,
        subject_token_type=f"{_URN}:token-type:id_token",
        requested_token_type=f"{_URN}:token-type:id-jag",
        audience=wanted.issuer,
    )
    return grant.access_token
