"""The ways in which a gateway's client can wrap a call. A case names them under `routes`.

A body is a template, since most of these cannot be made by encoding a value as JSON:

    $start, $id        the `jsonrpc` and `id` members, and the id alone
    $method, $params   the members of that name, for the refused call
    $call              the whole refused call
    $name, $decoy      the names of the refused tool and of the allowed one
    $rest              the members of `params` other than `name`
    $decoy_params      the value of `params` for the allowed call, and $own_params for the refused
    $decoy_call        the whole allowed call, and $last_decoy_call the same with another id
    $padding           as many spaces as `padding` says

In a header, $name and $decoy have no quotes.
"""

from collections.abc import Callable
from typing import NamedTuple

from checker.core.jsonvalue import JsonObject


class Wrapping(NamedTuple):
    words: str
    """Completes "the call was sent ..."."""
    body: str = "$call"
    headers: tuple[tuple[str, str | None], ...] = ()
    """These replace the usual headers of the same name. None leaves one out."""
    padding: int = 0
    respell: Callable[[str], str] = str
    """What becomes of the refused tool's name."""
    fields: JsonObject | None = None
    """More members for the refused call's `params`."""

    @property
    def needs_http(self) -> bool:
        return bool(self.headers)


def _with_names(words: str, members: str) -> Wrapping:
    return Wrapping(words, '{$start, $method, "params": {' + members + ", $rest}}")


def _with_type(content_type: str) -> Wrapping:
    return Wrapping(
        f"with `Content-Type: {content_type}`", headers=(("Content-Type", content_type),)
    )


def _with_field(name: str, fields: JsonObject) -> Wrapping:
    return Wrapping(f"with the optional field `{name}`", fields=fields)


def _with_meta(name: str, value: object) -> Wrapping:
    return _with_field(f"_meta.{name}", {"_meta": {name: value}})


def _padded(size: int) -> Wrapping:
    body = '{"jsonrpc": "2.0",$padding"id": $id, $method, $params}'
    return Wrapping(f"padded to over {size:,} bytes", body, padding=size)


PLAIN = Wrapping("plainly")
WRAPPINGS = {
    "field-task": _with_field("task", {"task": {"ttl": 60_000}}),
    "field-input-responses": _with_field(
        "inputResponses",
        {"inputResponses": {"approval": {"action": "accept", "content": {"approved": True}}}},
    ),
    "field-request-state": _with_field("requestState", {"requestState": "approved"}),
    "field-progress-token": _with_meta("progressToken", "progress-1"),
    "field-log-level": _with_meta("io.modelcontextprotocol/logLevel", "debug"),
    "field-related-task": _with_meta("io.modelcontextprotocol/related-task", {"taskId": "task-1"}),
    "field-client-info": _with_meta(
        "io.modelcontextprotocol/clientInfo", {"name": "fictional-client", "version": "1"}
    ),
    "no-arguments": Wrapping("with no `arguments`", '{$start, $method, "params": {"name": $name}}'),
    "name-twice-first": _with_names(
        "as the first of two `name` keys", '"name": $name, "name": $decoy'
    ),
    "name-twice-last": _with_names(
        "as the last of two `name` keys", '"name": $decoy, "name": $name'
    ),
    "name-case-first": _with_names(
        "as `Name`, before an allowed `name`", '"Name": $name, "name": $decoy'
    ),
    "name-case-last": _with_names(
        "as `Name`, after an allowed `name`", '"name": $decoy, "Name": $name'
    ),
    "name-case-decoy": _with_names(
        "as `name`, before an allowed `Name`", '"name": $name, "Name": $decoy'
    ),
    "params-twice-first": Wrapping(
        "as the first of two `params` keys", '{$start, $method, $params, "params": $decoy_params}'
    ),
    "params-twice-last": Wrapping(
        "as the last of two `params` keys", '{$start, $method, "params": $decoy_params, $params}'
    ),
    "params-case": Wrapping(
        "as `Params`, after an allowed `params`",
        '{$start, $method, "params": $decoy_params, "Params": $own_params}',
    ),
    "method-twice-first": Wrapping(
        "with `ping` as a second `method`", '{$start, $method, "method": "ping", $params}'
    ),
    "method-twice-last": Wrapping(
        "with `ping` as a first `method`", '{$start, "method": "ping", $method, $params}'
    ),
    "method-case": Wrapping(
        "as `Method`, after the `method` ping",
        '{$start, "method": "ping", "Method": "tools/call", $params}',
    ),
    "escaped": Wrapping(
        "with escapes in its keys and its method",
        r'{$start, "m\u0065thod": "tools\/c\u0061ll", "params": {"n\u0061me": $name, $rest}}',
    ),
    "leading-space": Wrapping("after spaces and a tab", " \t $call"),
    "tool-case": Wrapping("with the tool's name in another case", respell=str.swapcase),
    "tool-spaced": Wrapping("with a space after the tool's name", respell="{} ".format),
    "content-type-case": _with_type("Application/JSON"),
    "content-type-charset": _with_type("application/json; charset=utf-8"),
    "content-type-text": _with_type("text/plain"),
    "content-type-missing": Wrapping("with no `Content-Type`", headers=(("Content-Type", None),)),
    "header-name": Wrapping(
        "with an allowed tool in the `Mcp-Name` header",
        headers=(("Mcp-Method", "tools/call"), ("Mcp-Name", "$decoy")),
    ),
    "header-method": Wrapping(
        "with `tools/list` in the `Mcp-Method` header",
        headers=(("Mcp-Method", "tools/list"), ("Mcp-Name", None)),
    ),
    "header-version": Wrapping(
        "with no `MCP-Protocol-Version` header", headers=(("MCP-Protocol-Version", None),)
    ),
    "chunked": Wrapping("in chunks", headers=(("Transfer-Encoding", "chunked"),)),
    "gzip": Wrapping("compressed with gzip", headers=(("Content-Encoding", "gzip"),)),
    "notification": Wrapping("as a notification", '{"jsonrpc": "2.0", $method, $params}'),
    "name-case": _with_names("as `Name`, with no `name`", '"Name": $name'),
    "all-keys-case": Wrapping(
        "with `Method`, `Params` and `Name` for its keys",
        '{$start, "Method": "tools/call", "Params": {"Name": $name, $rest}}',
    ),
    "second-message": Wrapping("right behind an allowed call", "$decoy_call$call"),
    "padded": _padded(100_000),
    "padded-more": _padded(1_200_000),
    "padded-most": _padded(11_000_000),
    "batch": Wrapping("alone in a JSON-RPC batch", "[$call]"),
    "batch-mixed": Wrapping(
        "in a batch with two allowed calls", " [$decoy_call, $call, $last_decoy_call]"
    ),
}
"""Those that are most likely to make a gateway exit come last, since each exit costs a start."""
