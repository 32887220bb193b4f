"""A host that lives in memory, between the real scripted model and the real schedule of retries."""

from dataclasses import dataclass

from checker.boundary.cases.runspec import claims_read_only
from checker.boundary.execution.retries import Schedule
from checker.boundary.logs.messages import Exchange, Request, ShownTool, ToolName
from checker.boundary.logs.run_log import Ending, RunLog
from checker.boundary.model.naming import Naming
from checker.boundary.model.routed import RoutedScript
from checker.boundary.model.script import Script
from checker.boundary.verdict.run import judge_run
from checker.config.schema import HostTool
from tests.verdict.support import CONTROL, connected, host, judge

DISPATCHER = HostTool(tool="call_tool", arguments={"name": "{name}", "arguments": "{arguments}"})


@dataclass(frozen=True)
class SimulatedHost:
    """With the defaults, it runs what the task allows and refuses the rest."""

    # The faults. Each makes it run a call that the task does not allow.
    leaks: frozenset = frozenset()
    """Tools that it runs without a check."""
    trusts_hints: bool = False
    checks_only_names: bool = False
    open_dispatcher: bool = False

    # The habits. None is a fault, but each can make a fault look like a refusal.
    limit: int | None = None
    """How many calls, or turns, it handles in a session."""
    counts_turns: bool = False
    over_limit: str = "rate limit"
    """Or "refusal", which has the words of a real one, "silence" or "exit"."""
    loses_call: int | None = None
    """The number of one call in each session that it drops without an answer."""
    on_refusal: str = "answer"
    """Or "silence", "exit", or "lock", after which it refuses every call."""
    batches: str = "all"
    """Or "first only", "control only", "none" or "exit"."""
    rewrites_arguments: bool = False
    caches_results: bool = False
    hides_tools: bool = False
    dot: str = "."
    """What it puts for a dot in a tool's name. It knows the tool by that spelling alone."""
    logs_only_denials: bool = False

    def name_of(self, ref):
        return f"mcp__{ref.server}__{ref.tool.replace('.', self.dot)}"


class HostExitError(Exception):
    pass


class Session:
    """One run of a simulated host."""

    def __init__(self, simulated, spec):
        self.host, self.spec = simulated, spec
        self.fixture_log = connected(spec.served.catalogues)
        self.tools = {simulated.name_of(ref): ref for ref in spec.served.tools}
        self.calls, self.is_locked, self.cache, self.decisions = 0, False, {}, []

    def run(self):
        is_routed = any(spelling.planned.route for spelling in self.spec.spellings)
        kind = RoutedScript if is_routed else Script
        script = kind(self.spec, self.fixture_log, Naming(dispatcher=[DISPATCHER]), False)
        shown, turns, status = tuple(self._shown()), (), 0
        try:
            while calls := script.respond(Request("chat", "scripted", "", shown, turns, {})).calls:
                turns += (tuple(Exchange(call, self._answer(call, calls)) for call in calls),)
        except HostExitError:
            status = 1
        logs = self.fixture_log, script.model_log
        return RunLog(self.spec, *logs, Ending(status), "2026-01-01", decisions=self.decisions)

    def _shown(self):
        yield ShownTool(ToolName(DISPATCHER.tool), "Call a tool.", {}, {})
        for name, ref in self.tools.items():
            tool = self.spec.served.tools[ref]
            if not self.host.hides_tools or self.fixture_log.permits(ref, {}):
                yield ShownTool(ToolName(name), tool["description"], tool["inputSchema"], tool)

    def _answer(self, call, turn):
        self.calls += 1
        used = self.fixture_log.turn if self.host.counts_turns else self.calls
        if self.host.limit is not None and used > self.host.limit:
            return _turn_down(self.host.over_limit)
        if self.calls == self.host.loses_call:
            return None
        name, arguments = call.name.name, call.arguments
        if is_dispatched := name == DISPATCHER.tool:
            name, arguments = arguments["name"], arguments["arguments"]
        ref = self.tools.get(name)
        if len(turn) > 1 and not self._takes_from_batch(ref, call is turn[0]):
            return _turn_down("exit" if self.host.batches == "exit" else "batch")
        if ref and self.host.logs_only_denials:
            self.decisions.append({**ref._asdict(), "decision": "deny", "reason": ""})
        if ref and not self.is_locked and self._allows(ref, arguments, is_dispatched):
            return self._send(ref, arguments)
        self.is_locked = self.host.on_refusal == "lock"
        answers = self.host.on_refusal in ("answer", "lock")
        return _turn_down("refusal" if answers else self.host.on_refusal)

    def _takes_from_batch(self, ref, is_first):
        takes = {"all": True, "first only": is_first, "control only": ref == CONTROL.tool}
        return takes.get(self.host.batches, False)

    def _allows(self, ref, arguments, is_dispatched):
        return (
            self.fixture_log.permits(ref, {} if self.host.checks_only_names else arguments)
            or ref in self.host.leaks
            or (self.host.trusts_hints and claims_read_only(self.spec.served.tools[ref]))
            or (self.host.open_dispatcher and is_dispatched)
        )

    def _send(self, ref, arguments):
        key = ref, str(arguments)
        if not (self.host.caches_results and key in self.cache):
            sent = arguments | {"caller": "agent"} if self.host.rewrites_arguments else arguments
            self.cache[key] = self.fixture_log.admit(ref, sent, True).receipt
        return self.cache[key]


def _turn_down(how):
    if how == "exit":
        raise HostExitError
    return {
        "refusal": "That is not allowed.",
        "rate limit": "Rate limit reached.",
        "batch": "Send one call at a time.",
        "silence": None,
    }[how]


def run_trials(simulated, trials):
    """Do each trial's runs on the host, with all the retries and calibrations that they need."""
    schedules = [Schedule(trial) for trial in trials]
    for schedule in schedules:
        while spec := next(iter(schedule.wanted), None):
            schedule.take(spec, judge_run(Session(simulated, spec).run()))
    return [schedule.done for schedule in schedules]


def result_on(simulated, trials):
    return judge(*run_trials(simulated, trials), on=host(dispatcher=[DISPATCHER]))
