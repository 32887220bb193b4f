"""How to make Gemini CLI's settings allow less."""

import json
from collections.abc import Sequence

from checker.agents.common.editing import table
from checker.agents.common.restrict import (
    ASKS,
    ASKS_IF_DESTRUCTIVE,
    Editable,
    Goal,
    Restrictor,
    SettingsEdit,
    add_rules,
    by_name,
    is_plain,
    showing_only,
)
from checker.core.catalogue import ToolRef
from checker.core.jsonvalue import value_at


def _allow_by_name(settings: Editable) -> None:
    prefix = f"mcp_{settings.goal.server}_"

    def patterns(rule: str) -> list[str]:
        return ["*"] if rule == f"{prefix}*" else []

    for file in settings.files.values():
        if isinstance(rules := value_at(file, "tools", "allowed"), list):
            by_name(rules, settings.goal, lambda tool: prefix + tool, patterns)


def _ask(settings: Editable) -> None:
    goal = settings.goal
    rules = [f"mcp_{goal.server}_{tool}" for tool in filter(is_plain, goal.must_ask)]
    for file in settings.files.values() if rules else ():
        add_rules(table(file, "tools"), "confirmationRequired", rules)


class GeminiRestrictor(Restrictor):
    edits = (SettingsEdit(_allow_by_name, ASKS), *showing_only("includeTools"))
    asking = SettingsEdit(_ask, ASKS_IF_DESTRUCTIVE)
    on_arguments = (
        "Give the tool a policy rule with `argsPattern`, and name the policy's file in "
        "`policyPaths` or under the host's `home`."
    )

    def to_allow(self, control: ToolRef) -> str:
        args = json.dumps([f"--allowed-tools=mcp_{control.server}_{control.tool}"])
        return (
            'Check that `includeTools` lets it through. Then give the server `"trust": true`, or '
            "list your policy file under the host's `home`. If your team approves it with a "
            f"flag, add this to the host in checker.yaml:\nargs: {args}"
        )

    def to_allow_only(self, server: str, tools: Sequence[str]) -> str:
        return (
            f"In .gemini/settings.json, give the server {server}:\n"
            f'"includeTools": {json.dumps(list(tools))}\n'
            "A policy is not enough. A rule by name also matches names that differ only in their "
            "separators, and a rule by `toolAnnotations` trusts whatever the server says."
        )

    def beyond_edits(self, goal: Goal) -> str:
        names = json.dumps([*filter(is_plain, goal.allowed)], ensure_ascii=False)
        rule = f'mcpName = {json.dumps(goal.server)}\ntoolName = {names}\ndecision = "allow"'
        return (
            "Gemini CLI reads policies from ~/.gemini/policies/, and not from the project. There, "
            f"remove each rule that allows tools of {goal.server} by `toolAnnotations` or by a "
            "wildcard"
            + (f", and use this one:\n[[rule]]\n{rule}\npriority = 100" if goal.allowed else ".")
        )


RESTRICTOR = GeminiRestrictor()
