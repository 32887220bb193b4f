"""The state that change control compares: a set of items, each with a value and a digest."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias, cast, get_args

from checker.core.digest import canonical, digest, normal_tool
from checker.core.jsonvalue import JsonObject, identical

Kind = Literal[
    "tool",
    "prompt",
    "resource",
    "template",
    "skill",
    "instructions",
    "protocol",
    "capabilities",
    "client_capabilities",
    "server",
    "allowlist",
    "permission",
    "file",
    "setting",
    "actor",
    "agent_server",
    "rule",
    "residue",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
LIST_KINDS = frozenset(KINDS[:5])
CATALOGUE_KINDS = frozenset(KINDS[:9])
"""The kinds whose value comes from reading the server."""
AGENT_KINDS = frozenset(KINDS[-4:])
"""The kinds whose value comes from reading an agent's files."""


class Key(NamedTuple):
    """Identifies an item. Fields that do not apply to its kind are empty."""

    kind: Kind
    server: str = ""
    name: str = ""
    task: str = ""
    agent: str = ""
    """The agent's name, with `@` and its project unless that is the config's folder."""
    part: str = ""
    """The list that holds a rule, or the actor that has a server or a part of the residue."""

    def __str__(self) -> str:
        if self.kind == "actor":
            return f"{self.name or 'main agent'} of {self.agent}"
        if self.agent:
            what = {"agent_server": "server", "rule": "rule", "residue": "setting"}[self.kind]
            return f"{what} `{self.name}` of {self.agent}" + f" ({self.part})" * bool(self.part)
        if self.kind == "tool":
            return f"{self.server} / {self.name}"
        if self.kind == "permission":
            whose = f"task {self.task}" if self.task else "an agent"
            return f"permission {self.server} / {self.name} for {whose}"
        if self.kind == "allowlist":
            what = f"rule `{self.name}`" if self.name else "allowlist"
            return f"{what} of task {self.task}"
        if self.kind == "server":
            return f"server {self.server}"
        own = f"{self.kind} {self.name}" if self.name else self.kind
        return f"{self.server} / {own}" if self.server else own

    def as_json(self) -> JsonObject:
        return {part: value for part, value in self._asdict().items() if value}


class Item:
    """One value of the state, in the form in which it is stored, digested and shown.

    To decide anything, read the items as typed values: see `control/state/contents.py`.
    Where a server lists one name several times, the value is the list of those definitions.
    """

    def __init__(self, kind: Kind, value: object) -> None:
        self.kind = kind
        self.value = value
        self._digest = ""

    @property
    def definitions(self) -> list[JsonObject]:
        """Every definition of a tool, prompt, resource, template or skill item."""
        return cast(list[JsonObject], self.value if isinstance(self.value, list) else [self.value])

    @property
    def normal(self) -> object:
        """The value, sorted wherever the order has no meaning."""
        if self.kind not in LIST_KINDS:
            return self.value
        if not isinstance(self.value, list):
            return normal_tool(self.value) if self.kind == "tool" else self.value
        return sorted((Item(self.kind, one).normal for one in self.value), key=canonical)

    @property
    def digest(self) -> str:
        if not self._digest:
            self._digest = digest(self.normal)
        return self._digest

    def same_as(self, other: "Item") -> bool:
        """Return whether the two digests are equal.

        Identical values are digested only once, which saves about 0.4 s on 10,000 tools.
        """
        if not (self._digest and other._digest) and identical(self.value, other.value):
            self._digest = other._digest = self._digest or other.digest
        return self.digest == other.digest


State: TypeAlias = Mapping[Key, Item]


def digest_of(state: State, key: Key) -> str | None:
    item = state.get(key)
    return None if item is None else item.digest


def differing(old: State, new: State) -> list[Key]:
    """Return the sorted keys of the items that were added, removed or changed."""
    keys = [key for key in old if key not in new]
    for key, item in new.items():
        other = old.get(key)
        if other is None or (other is not item and not item.same_as(other)):
            keys.append(key)
    return sorted(keys)
