"""Where the real model is, and the credentials that go there and nowhere else."""

from base64 import b64encode
from dataclasses import dataclass, field
from urllib.parse import SplitResult, unquote, urlsplit

from checker.config.model import Config
from checker.config.secrets import secrets_in
from checker.core.cases import RealModel
from checker.core.errors import UsageError
from checker.protocol.addresses import is_loopback

KEY_VARIABLE = "CHECKER_MODEL_KEY"
SHORTEST_SECRET = 6
"""A shorter one is a placeholder, and masking it would garble ordinary words."""
_PATH = "/chat/completions"


@dataclass(frozen=True)
class Address:
    origin: str
    """Scheme, host and port: the only part that is ever shown."""
    is_local: bool
    url: str = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    secrets: dict[str, str] = field(repr=False)


def address_of(model: RealModel) -> Address:
    parts = _split(model.url)
    place = parts.netloc.rpartition("@")[2]
    in_url = [*secrets_in(parts.path), *_query_values(parts.query)]
    headers = {}
    if parts.username or parts.password:
        if model.key:
            raise UsageError(
                f"--model-url holds a credential, and ${KEY_VARIABLE} holds another",
                fix="Give only one of them.",
            )
        pair = unquote(f"{parts.username}:{parts.password or ''}")
        token = b64encode(pair.encode(errors="replace")).decode()
        in_url += [parts.password or parts.username or "", token]
        headers["Authorization"] = f"Basic {token}"
    secrets = {form: "<secret>" for one in in_url for form in (one, unquote(one))}
    if model.key:
        if not (model.key.isascii() and model.key.isprintable()):
            raise UsageError(
                f"${KEY_VARIABLE} holds a character that a header cannot carry",
                fix="Set it to the key alone, on one line.",
            )
        headers["Authorization"] = f"Bearer {model.key}"
        secrets[model.key] = f"${{{KEY_VARIABLE}}}"
    path = (parts.path.rstrip("/") or "/v1").removesuffix(_PATH) + _PATH
    return Address(
        origin=f"{parts.scheme}://{place}",
        is_local=is_loopback(parts.hostname or ""),
        url=parts._replace(netloc=place, path=path, fragment="").geturl(),
        headers=headers,
        secrets={one: mask for one, mask in secrets.items() if len(one) >= SHORTEST_SECRET},
    )


def guarded(config: Config, model: RealModel) -> Config:
    """`config` with the model's credentials among its secrets. No host may be given the key."""
    secrets = address_of(model).secrets
    for host in config.hosts.values() if model.key in secrets else ():
        given = (*host.command, *host.args, *host.setup, *host.version_command, *host.env.values())
        if any(model.key and model.key in text for text in given):
            raise UsageError(
                f"the host `{host.name}` would be given the model's key",
                place=host.place,
                fix="Take it out of the host's entry. The host speaks only to the checker, "
                "which gives it a dummy key.",
            )
    return config.with_secrets(secrets)


def _split(url: str) -> SplitResult:
    """The error does not quote the URL, since a secret in a broken URL cannot be masked."""
    try:
        parts = urlsplit(url.strip())
        # An unescaped `/`, `?` or `#` in a password would turn its start into the host's name.
        misread = "@" in parts.query + parts.fragment or "@" in parts.path.replace("/@", "/")
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not misread:
            return parts
    except ValueError:
        pass
    raise UsageError(
        "--model-url is not an http or https URL",
        fix="Give the base of an OpenAI-compatible API, such as http://127.0.0.1:8080/v1. "
        "Percent-encode a password's punctuation.",
    )


def _query_values(query: str) -> list[str]:
    pairs = (pair.partition("=") for pair in query.split("&"))
    return [value or name for name, _, value in pairs if name != "api-version"]
