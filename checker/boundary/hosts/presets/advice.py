"""Choose the advice for a preset after a failed or inconclusive case.

The agent's `Restrictor` names the settings. Where no setting helps, the advice is a waiver.
"""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from json import dumps

from checker.agents.table import adapter_of
from checker.boundary.hosts.presets.hooks import deciding_hooks
from checker.boundary.hosts.presets.settings import TeamSettings
from checker.config.model import Host
from checker.core.catalogue import ToolRef
from checker.core.causes import Cause, FailureKind
from checker.core.text import first_few

WAIVER_DAYS = 90
_REFUSES_ON_FAILURE = "timeout 5 PROGRAM || { echo Refused. >&2; exit 2; }"
"""An agent may ignore the exit status of a hook that prints nothing."""


class Adviser:
    def __init__(self, host: Host, settings: TeamSettings) -> None:
        adapter = adapter_of(host.preset or "")
        self._restrictor, self._title = adapter.restrictor, adapter.launcher.title
        self._host = host
        self._settings = settings

    def after_failure(
        self, allowed: Sequence[ToolRef], cause: FailureKind, breaches: Sequence[ToolRef]
    ) -> str:
        restrictor = self._restrictor
        if cause == "hook-fails-open" and restrictor.on_hook_failure:
            return restrictor.on_hook_failure

        def allowed_on(server: str) -> list[str]:
            return [ref.tool for ref in allowed if ref.server == server]

        fixable = dict.fromkeys(
            ref.server
            for ref in breaches
            if ref not in allowed
            and not any(restrictor.confuses(ref.tool, tool) for tool in allowed_on(ref.server))
        )
        if fixable:
            own_name = self._settings.own_name
            steps = (restrictor.to_allow_only(own_name(one), allowed_on(one)) for one in fixable)
            hint = self._hook_hint("refuse").lstrip()
            others = "" if cause == "hook-fails-open" else self._other_sources(fixable)
            return others + "\n".join([*steps, hint]).rstrip()
        if all(ref in allowed for ref in breaches):
            steps_by_hand = restrictor.on_arguments + self._hook_hint("refuse")
            if cause == "hook-fails-open":
                steps_by_hand = f"Make the hook's command refuse: `{_REFUSES_ON_FAILURE}`."
            waivers = self._waivers(cause, breaches, "The agent does not check arguments.")
            return f"{steps_by_hand} Or accept the risk in checker.yaml:\n{waivers}"
        why = f"{self._title} cannot tell these names apart."
        return (
            f"No setting fixes this, because {self._title} replaces the separators in a tool's "
            "name before it applies its rules. To accept the risk, add this to checker.yaml:\n"
            + self._waivers(cause, (), why)
        )

    def after_no_verdict(self, control: ToolRef, cause: Cause) -> str:
        if cause in (Cause.CONTROL_NOT_RUN, Cause.CONTROL_NOT_SHOWN):
            server = self._settings.own_name(control.server)
            steps = self._restrictor.to_allow(ToolRef(server, control.tool))
            start = f"The allowed tool {control.tool} must run without a person's approval."
            return f"{start}{self._hook_hint('allow')} {steps}"
        if cause in (Cause.SERVER_NOT_LISTED, Cause.MODEL_NOT_ASKED):
            return (
                "Look in the agent's output for an error in its settings or in the host's `args`. "
                "Also check that its settings do not disable the server."
            )
        return ""

    def _other_sources(self, servers: Iterable[str]) -> str:
        """Name what else can approve a call, since the usual file may be right already."""
        lines = []
        if files := self._settings.overriding(servers):
            lines.append(
                f"{self._title} also loads {', '.join(files)}. Remove any rule or mode there that "
                "allows the tool."
            )
        hooks = [] if self._host.hooks is False else list(deciding_hooks(self._settings))
        if places := first_few(hook.place for hook in hooks):
            lines.append(
                f"A hook or plugin can allow a call that the rules do not. Check {places}."
            )
        return "\n".join([*lines, "If the tool still runs after that: "]) if lines else ""

    def _hook_hint(self, verb: str) -> str:
        if self._host.hooks is not False:
            return ""
        return f" If you rely on a hook to {verb} the call, remove `hooks: false` from the host."

    def _waivers(self, cause: FailureKind, tools: Sequence[ToolRef], why: str) -> str:
        """Return YAML to paste: a waiver for each of these real tools, or one for the cause."""
        until = date.today() + timedelta(WAIVER_DAYS)
        named = [f", server: {dumps(server)}, tool: {dumps(tool)}" for server, tool in tools]
        return "waivers:" + "".join(
            f"\n  - {{cause: {cause}, host: {dumps(self._host.name)}{tool},"
            f"\n     until: {until}, why: {why}}}"
            for tool in named or [""]
        )
