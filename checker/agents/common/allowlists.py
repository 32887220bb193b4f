"""Turns an actor's rules into an allowlist, for a task that has the file under `allow_from`.

A task's rules name one server each, and only allow or deny. So `ask` denies, and a rule that
depends on a hint or a hook is left out: that is what the cases test.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from checker.access.rules import Level, Rule, TaskUse
from checker.access.tasks import Task
from checker.agents.common.adapter import Adapter
from checker.agents.common.draft import ActorDraft, Draft
from checker.agents.common.settings import FileContext


def allowlist(
    adapter: Adapter,
    draft: Draft,
    actor: ActorDraft,
    names: Mapping[str, str],
    context: FileContext,
) -> list[Rule]:
    """`names` maps each name by which the actor knows a server to its name in the config."""
    rules: list[Rule] = []
    closed: set[str] = set()
    decided: dict[str, Rule] = {}
    for use, rule in _by_server(adapter, draft, actor, list(names), context):
        if rule.server in closed:
            continue
        if use == "close":
            closed.add(rule.server)
        elif rule.server not in names:
            message = f"server {rule.server} is not in the config, so its rules are not read"
            fix = (
                "If another file says how to reach it, add that file to `import`. Otherwise "
                "add the server under `servers`."
            )
            closed.add(rule.server)
            if rule.place:
                context.notice("unmatched-rule", message, rule.place, fix)
        elif rule.server not in decided:
            spelling = adapter.spelling(rule, rule.server)
            own = replace(rule, server=names[rule.server], origin="file")
            rules.append(replace(own, spelling=spelling, cleans=adapter.naming.cleans))
            if rule.is_pattern and rule.tool == "*":
                decided[rule.server] = rule
        elif rule.place and rule.tool != "*" and rule.level != decided[rule.server].level:
            message = (
                f"the rule to {use} {rule.server} / {rule.tool} never applies, "
                f"because {draft.agent.title} gives priority to a rule for the whole server"
            )
            fix = "Narrow or move the rule for the whole server."
            context.notice("ignored-rule", message, rule.place, fix)
    return rules if actor.kind == "main" else _without_own_refusals(rules)


def _without_own_refusals(rules: Sequence[Rule]) -> list[Rule]:
    """A skill's or a job's refusals apply to it alone, so they must not undo another's grants."""
    alone = Task("", "", tuple(rules))
    open_servers = {rule.server for rule in rules if rule.allows and rule.is_pattern}
    return [
        rule
        for rule in rules
        if rule.server in open_servers or (rule.allows and alone.permission(rule.server, rule.tool))
    ]


def _by_server(
    adapter: Adapter, draft: Draft, actor: ActorDraft, servers: Sequence[str], context: FileContext
) -> Iterator[tuple[TaskUse, Rule]]:
    own = list(draft.main.servers | actor.servers)
    passed: set[tuple[int, str]] = set()
    for gate, written in (
        (n, r) for n, g in enumerate(actor.gates) for lst in g for r in lst.rules
    ):
        use = _use_of(written)
        if use == "pass":
            passed.add((gate, written.server))
        if use in ("skip", "pass") or (gate, "") in passed:
            continue
        level = Level.UNASKED if use == "allow" else Level.REFUSED
        rule = replace(written, level=level, when=())
        if rule.server:
            yield use, rule
            continue
        pairs = [
            (server, tool)
            for server in adapter.servers_of_rule(written, own, servers)
            for tool in rule.tools_of(server, adapter.naming)
            if (gate, server) not in passed
        ]
        is_for_all = rule.tool[:1] in "*?" or rule.match != "full-name"
        if not pairs and rule.place and not is_for_all:
            message = f"the rule `{rule.tool}` does not match any server in the config"
            fix = "Import the file that defines the server, or remove the rule."
            context.notice("unmatched-rule", message, rule.place, fix)
        if rule.match == "full-name":
            rule = replace(rule, match="glob-any-case" if adapter.naming.ignores_case else "glob")
        # A refusal that spans servers is not expected to match a tool of each.
        spans = len({server for server, _ in pairs}) > 1 or is_for_all
        place = None if spans and use != "allow" else rule.place
        yield from ((use, replace(rule, server=s, tool=tool, place=place)) for s, tool in pairs)


def _use_of(rule: Rule) -> TaskUse:
    if rule.task_use:
        return rule.task_use
    if rule.when or rule.level == Level.UNKNOWN:
        return "skip"
    if rule.allows:
        return "allow"
    return "deny" if rule.origin == "rule" else "skip"
