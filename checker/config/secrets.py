"""Finds text that looks like a secret, by the name of its key or flag or by its own shape.

This guess gives the notice `literal-secret`, says what to remove from catalogues, and masks agents'
settings. What is stored of a server or a host does not rest on it: see `concealment.py`.

A masked value can change without anyone noticing. So anything that decides which code runs is
never masked: versions, commit hashes, image digests, paths and host names. Nor is the name
of a mode, such as the one after `--auth`, or a placeholder such as `YOUR_KEY_HERE`.
"""

import re
from collections.abc import Callable

from checker.core.jsonvalue import Json, JsonPath, descendants, value_at

MASK = "<secret>"
HIDDEN = re.compile("<sha256:[0-9a-f]{32}>")
"""A literal that is stored and shown by its digest."""

SHORTEST_SECRET = 6
"""A shorter secret is masked only where it is written, since it could match ordinary text."""

_COMMON_WORDS = ("password", "secret", "postgres", "changeme", "placeholder", "example", "testing")
"""These too are masked only in place. Hiding them everywhere would alter tool descriptions."""

_Test = Callable[[str, str], bool]
"""Says whether a value is harmless, given the name of its key or flag and the value."""

_SECRET_NAME = re.compile(
    r"(?:token|secret|passw(?:or)?d|passphrase|credentials?|authorization|cookie|apikey|accesskey"
    r"|(?:^|_)(?:key|pass|pwd|pat|auth|bearer|jwt|sig|signature))(?:_(?:\d+|value|b64|base64))?$"
    r"|(?:^|_)(?:token|secret|password|api_key)_(?!.*(?:file|path|dir|ur[il]|endpoint|name|id|type"
    r"|mode|header|env|var|limit|ttl|version|ref|arn|command|cmd|helper|source|store|provider"
    r"|scope|permission|polic(?:y|ie)|role|level|access|audience|issuer|expiry|lifetime|timeout"
    r"|format|length|prefix|location|method|strategy|backend|manager|project|region|host)s?$)"
)
_PUBLIC_NAME = re.compile(r"^(?:no|use|skip)_|(?:public|sort|partition|project|cache)_key$")
_PLAIN_VALUE = re.compile(
    r"(?i:true|false|yes|no|on|off|none|null|auto|basic|bearer|oauth2?|token|required|optional"
    r"|enabled|disabled|read[-_]?(?:only|write)?|write|all|any|allow|deny|strict)"
    r"|\d{1,5}|(?:\.{1,2}|~|/Users)/.*|[A-Z]:\\.*"
    r"|[\w./-]+\.(?:json|pem|key|txt|ya?ml|js|py|sh)|[a-z+]+://.*"
    r"|<.*>|\{.*\}|\$\w+|%\w+%|\$[({].*|.*\$\{.*\}.*",
    re.DOTALL,
)
_PATH = re.compile(r"(?:/[a-z_.][\w.-]*+)++/?")
_MODE_WORDS = (
    "(?:none|no|off|anonymous|insecure|default|basic|bearer|oauth2?|oidc|sso|saml|mtls|iam|admin"
    "|read|only|readonly|write|full|interactive|browser|device|env|cli|disabled|required|optional)"
)
_MODE = re.compile(rf"(?i)(?:[a-z]+[-_:,+]){{0,3}}{_MODE_WORDS}(?:[-_:,+][a-z]+){{0,3}}")
_SHORT_PHRASE = re.compile("[a-z]{1,12}(?:[-_][a-z]{1,12})?")
_NAMES_A_MODE = re.compile(r"(?i)(?:auth|authorization|credentials?|jwt|signature|cookie)$")
_PLACEHOLDER = re.compile(
    r"(?i)(?:[a-z]{1,8}[-_]){0,2}(?:(?:your|insert|replace|paste|enter)[-_ ][a-z_ -]+"
    r"|[a-z_ -]+[-_ ]here|(?:change|replace)[-_]?me|placeholder|redacted|todo|tbd|x{3,}[x_-]*"
    r"|\*{3,}|\.{3,})|\[[a-z_ -]+\]"
)
_NAMES_A_RECORD = re.compile(
    r"(?i)^(?!.*(?:api|access|secret|private|auth|licen[cs]e)).*key$|(?:page|next|sync).?token$"
)
_PIN = re.compile(
    r"(?:[\w@/.-]+(?:@|==|:))?(?:latest|v?\d{1,4}\.\d[\w.+-]{0,30})|[\w/.:-]+@sha256:\w+"
)
_INTEGRITY = re.compile(r"\bsha\d{1,3}[-:=][\w+/]++")
_BARE_KEY = re.compile(
    r"[0-9a-fA-F]{32}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|(?=.*[g-z])(?=(?:[a-z]*+\d){4})[a-z0-9]{24,}"
)
"""A key given as an argument by itself. Commit hashes and digests have other lengths."""
_KEY_LIKE = re.compile(r"(?=.*\d)(?=.*[A-Za-z]).{12,}|.{20,}")
_SCHEME = re.compile(r"(?i:bearer|basic|token|apikey|api-key) +")
_ISSUED = re.compile(
    r"(?<![A-Za-z0-9])(?:gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[a-z]-[\w-]{10,}"
    r"|(?:sk|rk)[-_](?=[\w-]{0,80}[\dA-Z])[\w-]{16,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}"
    r"|(?:npm|hf|ntn|sbp|figd|lin_api|sntry[su]|ctx7sk|tvly|pplx|fc)[-_](?=[\w-]{0,80}\d)[\w-]{28,}"
    r"|(?<![-_])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\S]*)",
    re.ASCII,
)
_RUN = re.compile("[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_RANDOM = re.compile(r"(?<![\w+])[A-Za-z0-9+]{20,}+", re.ASCII)
_URL_USER = re.compile(
    r"://(?:[^\s/:@]*+:(?P<password>[^\s/]+)|(?P<user>[^\s/:@]{20,}+)"
    r"|[^\s/:@\[]*+:(?!\d{1,5}/|[$%{])(?P<with_slash>[^\s@]{1,256}+)(?!@sha256:))@"
)
_CREDENTIAL = re.compile(r"\b(?:[Bb]earer|Basic) +(?P<value>[\w.~+/=-]{8,})")
_DEFAULT = re.compile(r"\$\{(?P<name>\w++):-(?P<value>[^{}]++)\}")
_ASSIGNMENT = re.compile(
    r"(?<![\w.-])(?!(?<=/)[\w.-]++:)"
    r"(?:(?P<name>[\w.-]++)\\*+[\"']?\s?(?:=(?!=)|:(?!-))\s?|(?P<flag>--[\w-]++) (?![-@]))"
    r"(?=(?:\\*+\"(?P<double>[^\"\\]{1,4096}+)|'(?P<single>[^']{1,4096}+)"
    r"|(?P<bare>(?:(?i:bearer|basic|token) )?[^\s\"'`&;,|\\]{1,4096}+)))"
)


def is_secret_name(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[^A-Za-z0-9]+", "_", name[-200:]).lower().strip("_")
    return bool(_SECRET_NAME.search(words)) and not _PUBLIC_NAME.search(words) and name != "PWD"


def is_variable_name(text: str) -> bool:
    """Return whether `text` reads as a variable's name, such as `GITHUB_TOKEN`."""
    words = text.split("_")
    is_in_words = all(re.fullmatch(r"[A-Z]{1,15}\d{0,2}[A-Z]?|\d{1,2}", word) for word in words)
    return is_in_words and text[0].isalpha() and (len(words) > 1 or is_secret_name(text))


def can_be_told_from_text(secret: str, shown: str = "") -> bool:
    """Return whether `secret` can be removed from any text without harm to ordinary words.

    It cannot if it is a part of `shown`, as when a local database's password is its user's name.
    """
    is_common = secret.lower() in _COMMON_WORDS
    return len(secret) >= SHORTEST_SECRET and not is_common and secret not in shown


def keys_in_request(text: str) -> list[str]:
    """Return the parts of a URL's path or query, or of a header, that could be keys."""
    parts = re.split(r"[\s/?&=;#]", re.sub(r"^\w+://[^/?]*", "", text))
    return [part for part in parts if _KEY_LIKE.fullmatch(part)]


def secrets_in(text: str, name: str = "") -> list[str]:
    """Return the parts of `text` that look secret. `name` is the key or flag that it is for."""
    return [text[start:end] for start, end in _spans(text, name, lambda *_: False)]


def mask(value: Json, found: list[str]) -> Json:
    """Return `value` with each literal secret masked, and add those secrets to `found`."""
    return _mask(value, found, "", _is_harmless)


def secret_paths(value: Json) -> list[JsonPath]:
    """Return the path of each text that holds a secret. A variable's name is none."""
    found: list[str] = []
    masked = mask(value, found)
    secrets = [secret for secret in found if not is_variable_name(secret.rpartition("/")[2] or "/")]
    return [
        at
        for at, text in [((), masked), *descendants(masked)]
        if isinstance(text, str) and MASK in text
        if any(secret in value_at(value, *at) for secret in secrets)
    ]


def masked_examples(examples: Json, found: list[str] | None = None) -> Json:
    """Like `mask`, for a tool's arguments. There, `key` or `page_token` only names a record."""

    def is_harmless(name: str, value: str) -> bool:
        return bool(_NAMES_A_RECORD.search(name)) or _is_harmless(name, value)

    return _mask(examples, [] if found is None else found, "", is_harmless)


def _is_harmless(name: str, value: str) -> bool:
    if _PLACEHOLDER.fullmatch(value[:200]):
        return True
    is_mode = _MODE.fullmatch(value) or (name.startswith("-") and _SHORT_PHRASE.fullmatch(value))
    return bool(is_mode and _NAMES_A_MODE.search(name))


def _mask(value: Json, found: list[str], name: str, is_harmless: _Test) -> Json:
    if isinstance(value, dict):
        return {key: _mask(child, found, key, is_harmless) for key, child in value.items()}
    if isinstance(value, list):
        flags = ["", *map(_flag, value)]
        return [_mask(child, found, flags[at], is_harmless) for at, child in enumerate(value)]
    if not isinstance(value, str):
        return value
    pieces, done = [], 0
    for start, end in _spans(value, name, is_harmless):
        found.append(value[start:end])
        pieces += [value[done:start], MASK]
        done = end
    return "".join(pieces) + value[done:]


def _flag(argument: Json) -> str:
    is_flag = isinstance(argument, str) and re.fullmatch(r"--?[\w-]+", argument)
    return argument if is_flag else ""


def _spans(text: str, name: str, is_harmless: _Test) -> list[tuple[int, int]]:
    """Return the start and end of each secret, in order, with overlapping ones joined."""
    is_next_flag = name.startswith("-") and text.startswith(("-", "@"))
    spans = [None if is_next_flag else _named(name, text, 0, is_harmless)]
    if option := re.fullmatch(r"(--[\w-]++)=([^\s\"']++)", text):
        spans.append(_named(option[1], option[2], option.start(2), is_harmless))
    if not name and _BARE_KEY.fullmatch(text):
        spans.append((0, len(text)))
    for match in _DEFAULT.finditer(text):
        under = name if is_secret_name(name) else match["name"]
        spans.append(_named(under, match["value"], match.start("value"), is_harmless))
    for match in _ASSIGNMENT.finditer(text):
        part = match.lastgroup or ""
        # The value may be the start of a command's output or of a variable, cut at a blank.
        if not (re.search(r"\$[({]", match[part]) and re.search("[)}]", text[match.start(part) :])):
            under = match["name"] or match["flag"]
            spans.append(_named(under, match[part], match.start(part), is_harmless))
    for match in _URL_USER.finditer(text):
        part = match.lastgroup or ""
        if not (re.search(r"\$\{|^\$\w+$|\}$", match[part]) or HIDDEN.search(match[0])):
            spans.append(match.span(part))
    spans += [
        match.span("value") for match in _CREDENTIAL.finditer(text) if not match["value"].isalpha()
    ]
    spans += [match.span() for match in _ISSUED.finditer(text)]
    unhashed = _INTEGRITY.sub(lambda match: " " * len(match[0]), text)
    spans += [match.span() for match in _RANDOM.finditer(unhashed) if _is_random(match)]
    joined: list[tuple[int, int]] = []
    for start, end in sorted(filter(None, spans)):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return [(start, end) for start, end in joined if not is_harmless("", text[start:end])]


def _named(name: str, value: str, offset: int, is_harmless: _Test) -> tuple[int, int] | None:
    if not name or not is_secret_name(name):
        return None
    start = scheme.end() if (scheme := _SCHEME.match(value)) else 0
    if not value[start:].strip() or _PLAIN_VALUE.fullmatch(value, start) or _PIN.fullmatch(value):
        return None
    if _is_path(value[start:]) or HIDDEN.search(value) or is_harmless(name, value):
        return None
    return offset + start, offset + len(value)


def _is_path(value: str) -> bool:
    """A key in base64 starts with a slash now and then, but has no words between its slashes."""
    parts = [] if "." in value else re.split("[/_-]", value)
    is_key = any(len(part) >= 8 and len(_RUN.findall(part)) > 3 for part in parts)
    return _PATH.fullmatch(value) is not None and not is_key


def _is_random(match: re.Match[str]) -> bool:
    """Tell whether it mixes cases and digits more than words do. Plain hex counts as a hash."""
    word, before = match[0], match.string[match.start() - 1 : match.start()]
    if before in ("@", "#") or re.fullmatch("[0-9a-fA-F]+", word):
        return False
    kinds = ("[a-z]", "[A-Z]", "[0-9]")
    runs = _RUN.findall(word)
    return all(re.search(kind, word) for kind in kinds) and len(runs) * 3 > len(word)
