"""The keys of a policy file, as pydantic models. They also give its published JSON Schema."""

from typing import Literal

from pydantic import Field

from checker.config.schema import Day
from checker.config.validate import Entry, Omittable, Text

Requirement = Literal["pinned", "https", "no-literal-secret"]


class ServerPattern(Entry):
    """Names servers by what they are. It takes one of `url`, `package` and `command`."""

    url: Omittable[Text] = Field(
        default=None, description="An address, such as https://*.example.test/*."
    )
    package: Omittable[Text] = Field(
        default=None,
        description="An npm or PyPI package, an image or a git repository, such as @acme/*. "
        "It may start with npm:, pypi: or docker:, and end with @VERSION.",
    )
    command: Omittable[Text] = Field(
        default=None, description="A command line, such as python3 tools/*."
    )


class ServerLists(Entry):
    """Which servers a repository may use."""

    allow: Omittable[tuple[ServerPattern, ...]] = Field(
        default=None, description="The only servers that may be used. An empty list allows none."
    )
    deny: tuple[ServerPattern, ...] = Field(
        default=(), description="The servers that may not be used. This overrides `allow`."
    )


class ToolPattern(ServerPattern):
    """Tools that must not run with nobody asked. A tool must fit every key that is given."""

    tool: Omittable[Text] = Field(
        default=None, description="A tool's name, or a pattern with * and ?."
    )
    destructive: Omittable[Literal[True]] = Field(
        default=None, description="Tools that say that they are destructive, now or on record."
    )


class ExceptionEntry(ServerPattern):
    """Excuses a server, or the files at a path. It needs `url`, `package`, `command` or `path`."""

    path: Omittable[Text] = Field(
        default=None, description="A file, folder or pattern, from the top of the repository."
    )
    repository: Omittable[Text] = Field(
        default=None, description="Limits it to this repository, as OWNER/NAME or a pattern."
    )
    tool: Omittable[Text] = Field(
        default=None, description="Limits it to `never_unasked`, for this tool or pattern."
    )
    why: Text = Field(description="Why the exception is made.")
    until: Omittable[Day] = Field(
        default=None, description="The last day on which it applies, as YYYY-MM-DD."
    )


class PolicyFile(Entry, title="checker policy"):
    """A policy needs `version: 1`, and says what every repository's agents may use."""

    version: Literal[1] = Field(description="The version of this file's format, which is 1.")
    servers: ServerLists = Field(
        default_factory=ServerLists.model_construct, description="Which servers may be used."
    )
    never_unasked: tuple[ToolPattern, ...] = Field(
        default=(), description="The tools that no agent may run with nobody asked."
    )
    require: tuple[Requirement, ...] = Field(
        default=(), description="What must be true of every server."
    )
    exceptions: tuple[ExceptionEntry, ...] = Field(
        default=(), description="What this policy excuses."
    )
