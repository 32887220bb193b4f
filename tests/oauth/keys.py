"""Private keys, and a check of DPoP proofs to put in front of a server."""

import functools
import hashlib
import json
import secrets

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from jwt.utils import base64url_encode
from starlette.datastructures import MutableHeaders
from starlette.responses import Response


@functools.cache
def ec_key(_name="usual"):
    return ec.generate_private_key(ec.SECP256R1())


@functools.cache
def rsa_key():
    return rsa.generate_private_key(65537, 2048)


def pem(key, password=None):
    lock = serialization.BestAvailableEncryption(password) if password else None
    form = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8)
    return key.private_bytes(*form, lock or serialization.NoEncryption()).decode()


def digest(text):
    return base64url_encode(hashlib.sha256(text.encode()).digest()).decode()


class NeedsProof:
    """Lets a request through only with a fresh proof of its token's key, and with `nonce`."""

    def __init__(self, server, provider):
        self.nonce = "first"
        """With None, no nonce is ever right."""
        self.is_spent_by_use = False
        self.faults = []
        self._server, self._provider, self._seen = server, provider, set()

    def wrap(self, app):
        async def checked(scope, receive, send):
            refusal = await self._refusal(scope) if scope.get("path") == "/mcp" else None
            await (refusal or app)(scope, receive, send)

        return checked

    async def _refusal(self, scope):
        headers = MutableHeaders(scope=scope)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme != "DPoP" or not await self._provider.verify_token(token):
            return self._refuse("invalid_token")
        key = jwt.get_unverified_header(headers["dpop"])["jwk"]
        claims = jwt.decode(headers["dpop"], jwt.PyJWK(key), ["ES256"])
        thumbprint = digest(json.dumps(key, sort_keys=True, separators=(",", ":")))
        given = (claims["htm"], claims["htu"], claims["ath"], thumbprint)
        right = (scope["method"], self._server.url, digest(token), self._provider.bound_to[token])
        if given != right or claims["jti"] in self._seen:
            self.faults.append(claims)
            return self._refuse("invalid_dpop_proof")
        self._seen.add(claims["jti"])
        if claims.get("nonce", "") != self.nonce:
            return self._refuse("use_dpop_nonce")
        if self.is_spent_by_use:
            self.nonce = secrets.token_urlsafe()
        headers["authorization"] = f"Bearer {token}"
        return None

    def _refuse(self, error):
        metadata = f"{self._server.origin}/.well-known/oauth-protected-resource/mcp"
        said = f'DPoP error="{error}", resource_metadata="{metadata}"'
        nonce = self.nonce or secrets.token_urlsafe()
        return Response(status_code=401, headers={"www-authenticate": said, "dpop-nonce": nonce})
