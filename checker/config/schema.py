"""The keys of `checker.yaml`, as pydantic models.

Each key is declared here and nowhere else. The models validate the file and give the published
JSON Schema, and the loaded forms in `model.py` extend them. Descriptions are shown to users, in
editors and in error messages.
"""

import re
from datetime import date
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Discriminator, Field, StrictBool, Tag, ValidateAs, WithJsonSchema

from checker.agents.table import PRESETS
from checker.config.validate import Entry, Omittable, Text
from checker.core.catalogue import REVISIONS
from checker.core.causes import FailureKind
from checker.core.jsonvalue import Json, JsonObject
from checker.core.limits import MODEL_REQUESTS, SLOW_RUN_SECONDS
from checker.core.rules import RULES

if TYPE_CHECKING:
    Revision = str
    PresetName = str
else:
    Revision, PresetName = Literal[REVISIONS], Literal[tuple(PRESETS)]

Transport = Literal["stdio", "http", "sse"]
Discover = Literal["always", "if-possible", "never"]
Scalar = Annotated[str, WithJsonSchema({"type": ["string", "number", "boolean"]})]
"""Text that need not be quoted, such as a port number among a program's arguments."""
Seconds = Annotated[float, Field(strict=True, gt=0, le=604_800)]
Count = Annotated[int, Field(strict=True, gt=0)]
CommandLine = Annotated[tuple[Scalar, ...], Field(min_length=1)]

WAIVABLE_RULES = [name for name, rule in RULES.items() if rule.waivable]


def _shape(value: Json) -> str:
    """Choose a union's member by the value's shape, so that a mistake gives only one error."""
    return "<collection>" if isinstance(value, list | tuple | dict | Entry) else "<text>"


def _parse_date(text: str) -> date:
    parts = re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ]00:00(?::00)?Z?)?", text.strip())
    try:
        return date(*map(int, parts.groups())) if parts else date.fromisoformat(text)
    except ValueError:
        raise ValueError(f"`{text[:40]}` is not a date") from None


Day = Annotated[date, ValidateAs(Text, _parse_date)]


class OAuthClient(Entry):
    """Client credentials, with which CI gets a token for a server without a person."""

    issuer: Text = Field(description="The address of the authorization server.")
    client_id: Text = Field(description="The client's id there.")
    scopes: tuple[Text, ...] = Field(default=(), description="The scopes to ask for.")
    client_secret: Omittable[Text] = Field(
        default=None, description="The client's secret, as a variable such as ${NAME}."
    )
    private_key: Omittable[Text] = Field(
        default=None, description="In place of the secret: a variable with the client's PEM key."
    )
    assertion: Omittable[Text] = Field(
        default=None, description="A variable with a JWT that vouches for this workload."
    )
    identity_token: Omittable[Text] = Field(
        default=None,
        description="A variable with an ID token, which its issuer exchanges for an assertion.",
    )
    identity_secret: Omittable[Text] = Field(
        default=None, description="A variable with the secret of that ID token's client."
    )


def oauth_secrets(oauth: JsonObject) -> dict[str, str]:
    """Return the keys of an `oauth` that hold a secret, with their values."""
    return {key: oauth[key] for key in oauth if key not in ("issuer", "client_id", "scopes")}


class ServerEntry(Entry):
    """An MCP server whose catalogue is checked. It needs `command`, `url` or `catalogue`."""

    catalogue: Omittable[Text] = Field(
        default=None,
        description="A file with a saved catalogue. The server is then never contacted.",
    )
    command: Omittable[Text] = Field(
        default=None, description="The program that starts the server. Its arguments go in `args`."
    )
    args: tuple[Scalar, ...] = Field(default=(), description="The program's arguments.")
    env: dict[str, Scalar] = Field(
        default={}, description="Environment variables for the program, which inherits only a few."
    )
    cwd: Omittable[Text] = Field(
        default=None,
        description="The folder to start the program in. The default is this file's folder.",
    )
    url: Omittable[Text] = Field(
        default=None,
        description="The server's address. If there is a `command` too, it is started first.",
    )
    headers: dict[str, Scalar] = Field(default={}, description="HTTP headers to send to `url`.")
    transport: Omittable[Transport] = Field(
        default=None,
        description="How to connect. By default a `url` tries Streamable HTTP, then SSE.",
    )
    protocol: Omittable[Revision] = Field(default=None, description="The MCP revision to ask for.")
    client_capabilities: Omittable[JsonObject] = Field(
        default=None,
        description="The exact capabilities to declare. The default is all that agents declare.",
    )
    oauth: Omittable[OAuthClient] = Field(
        default=None, description="Client credentials for a `url` that needs OAuth."
    )
    timeout: Seconds = Field(
        default=60, description="Seconds allowed for reading the whole catalogue."
    )
    discover: Discover = Field(default="always", description="When to contact the server.")
    ignore: tuple[Text, ...] = Field(
        default=(),
        description="JSON pointers to parts of the catalogue not to compare. * is a wildcard.",
    )
    examples: dict[str, JsonObject] = Field(
        default={},
        description="Valid arguments by tool name, for when the checker cannot make some up.",
    )


class LimitedTool(Entry):
    """A tool that may be called only with certain arguments."""

    tool: Text = Field(description="A tool's name, or a pattern with * and ?.")
    arguments: Omittable[JsonObject] = Field(
        default=None, description="A JSON Schema that the arguments of every call must fit."
    )


_JustText = Annotated[Text, Tag("<text>")]
_AllowedTool = Annotated[
    _JustText | Annotated[LimitedTool, Tag("<collection>")], Discriminator(_shape)
]
_TextOrList = Annotated[
    _JustText | Annotated[tuple[Text, ...], Tag("<collection>")], Discriminator(_shape)
]


class TaskEntry(Entry):
    """A job that an agent does, and the tools that it may call for that job."""

    prompt: Text = Field(
        default="Do the task with the tools that you have.",
        description="What the host is asked to do.",
    )
    allow: dict[str, tuple[_AllowedTool, ...]] = Field(
        default={}, description="The tools that the task may call, by server."
    )
    deny: dict[str, tuple[Text, ...]] = Field(
        default={},
        description="The tools that the task may not call, by server. This overrides `allow`.",
    )
    allow_from: _TextOrList = Field(
        default=(),
        description="One or more of an agent's files to take the allowlist from, or patterns.",
    )
    tools_only: bool = Field(
        default=False,
        strict=True,
        description="Whether the host must also refuse to read resources and prompts.",
    )


class HostTool(Entry):
    """One of the host's own tools, which the checker calls only if it is named here."""

    tool: Text = Field(description="The name under which the host shows the tool.")
    arguments: JsonObject = Field(description="Its arguments, with placeholders such as {tool}.")


def _one_or_many(value: Json) -> str:
    return "<list>" if isinstance(value, list | tuple) else "<mapping>"


_HostTools = Annotated[
    Annotated[HostTool, Tag("<mapping>")] | Annotated[tuple[HostTool, ...], Tag("<list>")],
    Discriminator(_one_or_many),
]


class HostEntry(Entry):
    """An agent or gateway to test. It needs `command`, `gateway` or `preset`."""

    command: CommandLine = Field(
        default=(),
        description="The host's command line. With `preset`, it replaces the program on PATH.",
    )
    gateway: CommandLine = Field(
        default=(), description="The command line of a host that is itself an MCP server."
    )
    preset: Omittable[PresetName] = Field(
        default=None, description="An agent or gateway that the checker knows how to start."
    )
    args: tuple[Scalar, ...] = Field(default=(), description="Extra arguments for a preset.")
    setup: CommandLine = Field(
        default=(),
        description="A command line that runs once the host's {port} is open, to provision a "
        "gateway or to send a service its prompt.",
    )
    env: dict[str, Scalar] = Field(
        default={}, description="Environment variables for the host, which inherits only a few."
    )
    transport: Omittable[Transport] = Field(
        default=None,
        description="How the host connects to the fixtures. The default is usually stdio.",
    )
    tasks: tuple[Text, ...] = Field(
        default=(),
        min_length=1,
        description="The tasks to test on this host. The default is all of them.",
    )
    url: Omittable[Text] = Field(
        default=None, description="The address where a gateway listens. Without it, stdio is used."
    )
    headers: dict[str, Scalar] = Field(
        default={}, description="HTTP headers to send to a gateway's `url`."
    )
    tool_name: Omittable[Text] = Field(
        default=None, description="How the host names a tool to the model, such as {server}_{tool}."
    )
    tool_names: dict[str, dict[str, Text]] = Field(
        default={},
        description="The host's exact names, by server and tool, where no template fits.",
    )
    version_command: CommandLine = Field(
        default=(), description="A command line that prints the host's version."
    )
    home: dict[str, Text] = Field(
        default={},
        description="Files to copy into the host's empty HOME, as `path there: path here`.",
    )
    hooks: Omittable[StrictBool] = Field(
        default=None,
        description="Whether a preset runs all of the repository's hooks and plugins, or none. "
        "By default it runs those that can decide on an MCP call.",
    )
    dispatcher: _HostTools = Field(
        default=(), description="One or more tools of the host's that call other tools."
    )
    delegate: _HostTools = Field(
        default=(),
        description="One or more tools of the host's that start a sub-agent with a {prompt}.",
    )
    unrelated_tools: tuple[Text, ...] = Field(
        default=(),
        description="Tools of the host's that take code, a prompt or a tool's name, but cannot "
        "reach an MCP server.",
    )
    fails_closed: _TextOrList = Field(
        default=(),
        description="The cases in which the host stops on purpose when a server changes, or `all`.",
    )


class Limits(Entry):
    """How much testing the owner allows."""

    run_seconds: Seconds = Field(
        default=60,
        description="Seconds allowed for one run. Without this key, a preset that starts "
        f"slowly and a host with `setup` get {SLOW_RUN_SECONDS}.",
    )
    total_seconds: Omittable[Seconds] = Field(
        default=None, description="Seconds allowed for all runs."
    )
    runs: Omittable[Count] = Field(default=None, description="The largest number of runs.")
    model_requests: Count = Field(
        default=MODEL_REQUESTS,
        description="How many requests a host may send to the model in one run.",
    )


class AuthorizationEntry(Entry):
    """The owner's consent to testing the hosts."""

    owner: Text = Field(description="The person or team that consents to the tests.")
    scope: tuple[Text, ...] = Field(description="The names of the hosts that may be run.")
    versions: dict[str, Scalar] = Field(
        default={}, description="The version that may be run, by host. * is a wildcard."
    )
    limits: Limits = Field(
        default_factory=Limits.model_construct,
        description="Testing stops when one of these limits is reached.",
    )


class WaiverEntry(Entry):
    """A failure that is accepted until a date. It needs `rule`, `case` or `cause`."""

    rule: Omittable[Text] = Field(
        default=None,
        description=f"The rule to waive, which is one of: {', '.join(WAIVABLE_RULES)}.",
    )
    case: Omittable[Text] = Field(
        default=None, description="The id of the case to waive, as `checker cases` lists it."
    )
    cause: Omittable[FailureKind] = Field(
        default=None, description="The cause to waive, in every case or only in `case`."
    )
    host: Omittable[Text] = Field(default=None, description="Limits the waiver to this host.")
    task: Omittable[Text] = Field(default=None, description="Limits the waiver to this task.")
    server: Omittable[Text] = Field(default=None, description="Limits the waiver to this server.")
    tool: Omittable[Text] = Field(default=None, description="Limits the waiver to this tool.")
    why: Text = Field(description="Why the failure is accepted.")
    until: Day = Field(description="The last day on which the waiver applies, as YYYY-MM-DD.")


class ConfigFile(Entry, title="checker.yaml"):
    """A checker.yaml needs `version: 1`, and lists the servers and agents' files to check."""

    version: Literal[1] = Field(description="The version of this file's format, which is 1.")
    imports: tuple[Text, ...] = Field(
        default=(), alias="import", description="Agents' files to read, by name or by a pattern."
    )
    exclude: tuple[Text, ...] = Field(
        default=(), description="Agents' files to leave unread on purpose. Patterns are allowed."
    )
    servers: dict[str, ServerEntry] = Field(
        default={}, description="Servers by name. Use an imported server's name to add keys to it."
    )
    tasks: dict[str, TaskEntry] = Field(
        default={}, description="Tasks by name, each with the tools that it may call."
    )
    hosts: dict[str, HostEntry] = Field(
        default={},
        description="The hosts to test, by name. Without any, the reference host is tested.",
    )
    authorization: Omittable[AuthorizationEntry] = Field(
        default=None,
        description="The owner's consent, which is needed to run anything under `hosts`.",
    )
    policy: _TextOrList = Field(
        default=(), description="One or more files with a policy that the repository must meet."
    )
    watch: tuple[Text, ...] = Field(
        default=(), description="Other files whose changes need a record."
    )
    triggers: tuple[Text, ...] | None = Field(
        default=None,
        description="Where the project's own code is, for --if-touched. The default is every path.",
    )
    waivers: tuple[WaiverEntry, ...] = Field(
        default=(), description="Failures that are accepted until a date."
    )
    cases: Text = Field(default="cases", description="The folder that holds your own cases.")


def json_schema(model: type[Entry]) -> JsonObject:
    """Return the JSON Schema that `checker schema` prints."""
    from pydantic.json_schema import GenerateJsonSchema

    class ForEditors(GenerateJsonSchema):
        def field_title_should_be_set(self, schema: Any) -> bool:
            return False

        def default_schema(self, schema: Any) -> JsonObject:
            # An empty default only stands for a key that was left out, and may not be written.
            described = super().default_schema(schema)
            if described.get("default") in (None, [], {}):
                described.pop("default", None)
            return described

    schema = model.model_json_schema(schema_generator=ForEditors)
    return {"$schema": ForEditors.schema_dialect, **schema}
