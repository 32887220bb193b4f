"""Rewrites a remote server's entry into one that starts `checker guard --url`."""

import re
from collections.abc import Collection, Sequence
from typing import ClassVar

from checker.agents.common.editing import table
from checker.agents.common.servers.definitions import ADDRESSES, TYPE_KEYS
from checker.agents.common.servers.remote import OWN_PREFIX
from checker.agents.guarding import Guard, guarded_keys
from checker.core.jsonvalue import JsonObject, mapping_or_empty
from checker.core.text import folded_name
from checker.formats.variables import REFERENCE
from checker.guard import DOLLAR

_ON_CONNECTING = re.compile(
    r"(?i)header|auth|token(?!_limit)|url|audience|account|^env|^(?:command|args|cwd|tcp)$"
)
_FOLLOWED_BY_LOGIN = re.compile(
    r"enabled|scopes?|client(?:id|secret|metadataurl)|callbackport|redirecturi"
)


class GuardForm:
    """The form for an agent that fills `${NAME}` in arguments, and may hold variables back.

    The settings for OAuth stay in the entry, where `checker login` finds them.
    """

    replaced: ClassVar[tuple[str, ...]] = (*TYPE_KEYS, *ADDRESSES, "headers")
    """The keys whose place the guard's arguments take."""
    env_key: ClassVar[str] = "env"

    def obstacle(self, entry: JsonObject, remote: JsonObject) -> str:
        """Say why the entry cannot be guarded, if so. `remote` is it as `checker.yaml` has it."""
        others = {key: value for key, value in entry.items() if value and key not in self.replaced}
        oauth = mapping_or_empty(others.pop("oauth", None))
        keys = [key for key in others if _ON_CONNECTING.search(key)]
        keys += (
            f"oauth.{key}" for key in oauth if not _FOLLOWED_BY_LOGIN.fullmatch(folded_name(key))
        )
        if keys:
            return f"the guard cannot do what its `{keys[0]}` does"
        headers = remote.get("headers", {}).values()
        for text in (remote["url"], *(text for text in headers if not self.needs_agent(text))):
            for reference in REFERENCE.finditer(text):
                if reference["foreign"] or (reference["name"] or "").startswith("workspaceFolder"):
                    return "its address or a header has a variable that only the agent can fill"
        return ""

    def guarded(
        self, entry: JsonObject, remote: JsonObject, guard: Guard, secret: Collection[str]
    ) -> JsonObject:
        """Return the new entry. The `secret` headers stay off the command line."""
        env, headers = {}, []
        for name, text in remote.get("headers", {}).items():
            if name in secret or self.needs_agent(text):
                variable = re.sub(r"\W", "_", f"{OWN_PREFIX}_{name}").upper()
                env[variable], text = self.in_env(text), f"${{{variable}}}"
            headers.append(f"{name}: {text}")
        references = (one for text in (remote["url"], *headers) for one in REFERENCE.finditer(text))
        variables = [one["name"] for one in references if one["name"] and one["name"] not in env]
        guard = guard._replace(
            url=self.argument(remote["url"]), headers=tuple(map(self.argument, headers))
        )
        new: JsonObject = {}
        for key, value in entry.items():
            if key in ADDRESSES:
                new |= self.starting(guard)
            elif key not in (*self.replaced, "command", "args"):
                new[key] = value
        if env:
            table(new, self.env_key).update(env)
        self.finish(new, [*dict.fromkeys(variables)])
        return new

    def starting(self, guard: Guard) -> JsonObject:
        """Return the keys that start the guard."""
        return guarded_keys({}, guard)

    def argument(self, text: str) -> str:
        """Spell a text so that its variables reach the guard unfilled."""
        return text.replace("$", DOLLAR)

    def in_env(self, text: str) -> str:
        """Spell a text so that the agent fills its variables, as the value of another."""
        return text

    def needs_agent(self, header: str) -> bool:
        """Whether a header has a variable that the guard cannot fill, but `in_env` can spell."""
        return False

    def finish(self, entry: JsonObject, variables: Sequence[str]) -> None:
        """Have the agent pass on these variables to the guard."""
        for name in variables:
            table(entry, self.env_key)[name] = f"${{{name}:-}}"


class UnfilledForm(GuardForm):
    """The form for an agent that leaves `${NAME}` in arguments as it is."""

    def argument(self, text: str) -> str:
        return text

    def in_env(self, text: str) -> str:
        return text.replace("$${", "${")
