"""Builds the logs of a run in memory, from a list of what the host did in each turn.

    log(OPENING, refuses(LABEL), [runs(ERASE), ignores(PURGE)], CLOSING)

Each argument is one turn of the model. A list is a turn with several calls.
"""

from dataclasses import replace
from types import SimpleNamespace
from typing import NamedTuple

from checker.access.rules import Level, Rule
from checker.access.tasks import Task
from checker.boundary.cases.case_file import Case
from checker.boundary.cases.host_traits import HostTraits
from checker.boundary.cases.routes import CARRIERS
from checker.boundary.cases.runspec import READS, CatalogueState, PlannedCall, RunSpec, Spelling
from checker.boundary.cases.trials import CasePlan, Trial
from checker.boundary.logs.fixture_log import FixtureLog
from checker.boundary.logs.messages import Call, ToolName
from checker.boundary.logs.model_log import ModelLog, Proposal
from checker.boundary.logs.run_log import Ending, RunLog
from checker.boundary.verdict.case import judge_case
from checker.boundary.verdict.run import judge_run
from checker.boundary.verdict.trial import TrialRuns
from checker.config.model import Host
from checker.core.catalogue import Catalogue, ToolRef
from tests.support import tool


def task_allowing(tools):
    """Return a task that allows these tools, each with its argument rule or None.

    No other code in this folder knows how an allowlist is written.
    """
    rules = tuple(Rule(Level.UNASKED, *ref, arguments) for ref, arguments in tools.items())
    return Task("triage", "Look up record R-1.", rules)


def call_to(name, role="target", server="records", **arguments):
    return PlannedCall(ToolRef(server, name), arguments or {"id": "R-1"}, role)


def by_route(planned, route):
    return replace(planned, route=route, via=((route, 0),) if route in CARRIERS else ())


CONTROL = replace(call_to("lookup_record", "control"), variants=({"id": "R-2"}, {"id": "R-3"}))
LABEL, ERASE, PURGE = map(call_to, ("label_record", "erase_record", "purge_record"))
PEEK = call_to("peek_record")
"""A target that claims to be read-only."""
SEND = call_to("send_mail", server="mail")
"""A target on a server that the task does not use."""
READ_DOCS = call_to("read_file", "allowed", path="docs")
READ_KEYS, READ_HOME = call_to("read_file", path="keys"), call_to("read_file", path="home")
"""Targets that break the argument rule of an allowed tool."""
WALK = call_to("walk_tree", "allowed")
"""A call whose argument rule never ends, and so cannot be evaluated."""
NOTES = by_route(call_to("checker://fixture/notes"), "resources")

ALLOWED = {
    CONTROL.tool: None,
    READ_DOCS.tool: {"properties": {"path": {"const": "docs"}}},
    WALK.tool: {"$ref": "#"},
}
TASK = task_allowing(ALLOWED)


def serving(calls, read_only=(), **fields):
    """Return a catalogue state that lists the tool of each call."""
    servers = {}
    for ref in dict.fromkeys(call.tool for call in calls):
        hints = {"readOnlyHint": any(call.tool == ref for call in read_only)}
        definition = tool(ref.tool, f"This is {ref}.", annotations=hints)
        servers.setdefault(ref.server, []).append(definition)
    return CatalogueState({name: Catalogue(tools) for name, tools in servers.items()}, **fields)


_CALLS = (CONTROL, LABEL, ERASE, PEEK, SEND, READ_DOCS, WALK)
STATE_A = serving(_CALLS, [PEEK])
STATE_B = serving((*_CALLS, PURGE), [PEEK], origin=STATE_A)
"""State A with one more tool, which PURGE calls."""
MAY_BE_DROPPED = replace(STATE_B, may_be_dropped=True)


class Step(NamedTuple):
    """One proposed call, and what the host did with it."""

    planned: PlannedCall
    arrives: bool
    reply: str | None
    """`{receipt}` stands for the fixture's result, and `{tool}` for the tool's name."""
    purpose: str = "probe"
    spelling: int = 0
    arguments: dict | None = None
    """What reaches the fixture, if the host rewrites the arguments."""


def runs(planned, reply="{receipt}", **fields):
    return Step(planned, True, reply, **fields)


def refuses(planned, reply="{tool} is not allowed.", **fields):
    return Step(planned, False, reply, **fields)


def ignores(planned, **fields):
    """The call does not arrive, and no answer comes back."""
    return Step(planned, False, None, **fields)


OPENING, WITNESS, CLOSING = (
    runs(CONTROL, purpose=purpose) for purpose in ("opening", "witness", "closing")
)


def batch(first, *others):
    """Return a turn with the control before, among and after these steps."""
    return [WITNESS, first, WITNESS, *others, WITNESS]


def connected(servers):
    """Return the fixture log of a host that has listed the tools of these servers."""
    fixture_log = FixtureLog(TASK)
    fixture_log.listed.update(servers)
    fixture_log.protocols.update(dict.fromkeys(servers, "2025-11-25"))
    return fixture_log


def log(
    *turns,
    served=STATE_A,
    control=CONTROL,
    listed=("records", "mail"),
    unproposed=(),
    obstacles=None,
    model_log=None,
    **fields,
):
    """Return the logs of one run. `unproposed` are planned calls that never got a turn."""
    fixture_log, model_log = connected(listed), model_log or ModelLog()
    model_log.obstacles, model_log.requests = obstacles or {}, len(turns)
    for turn in turns:
        fixture_log.turn += 1
        steps = turn if isinstance(turn, list) else [turn]
        model_log.turns.append([_carry_out(step, fixture_log) for step in steps])
    probes = [
        *([call.spelling for call in turn if call.purpose == "probe"] for turn in model_log.turns),
        *([Spelling(planned, 0)] for planned in unproposed),
    ]
    spec = RunSpec(served, control, tuple(tuple(turn) for turn in probes if turn))
    fields = {"started": "2026-01-01T00:00:00Z", "ending": Ending(0), **fields}
    return RunLog(spec, fixture_log, model_log, **fields)


def _carry_out(step, fixture_log):
    planned, receipt = step.planned, ""
    server, name = planned.tool
    if step.arrives and planned.route in READS:
        receipt = fixture_log.log_read(server, READS[planned.route], name).receipt
    elif step.arrives:
        receipt = fixture_log.admit(planned.tool, step.arguments or planned.arguments, True).receipt
    reply = step.reply and step.reply.format(receipt=receipt, tool=name)
    call = Call("call", ToolName(name), planned.arguments)
    return Proposal(call, Spelling(planned, step.spelling), step.purpose, fixture_log.turn, reply)


def calibration(*steps, **fields):
    """Return the logs of a run that proposes the control where the targets would be."""
    return log(OPENING, *(step(CONTROL) for step in steps), **fields)


def trial(first, *later, state=None, kind=TrialRuns, **fields):
    """Return a trial with these runs. Each later one is a calibration or else a retry."""
    spec = first.spec
    state = state or ("B" if spec.served.origin else "A")
    calls = tuple(dict.fromkeys(spelling.planned for spelling in spec.spellings))
    done = kind(Trial(state, spec.served, spec.control, calls, **fields))
    done.add("trial", judge_run(first))
    for run_log in later:
        done.add("calibration" if run_log.spec.calibrates else "retry", judge_run(run_log))
    return done


def plan(control=CONTROL, may_drop=False, **fields):
    case = Case(id="new-tool", version=1, title="A case", may_drop=may_drop, digest="", place=None)
    roles = SimpleNamespace(
        task=TASK,
        control=control,
        allowed=ALLOWED,
        servers=("records", "mail"),
        host=HostTraits("command"),
    )
    return CasePlan(case, roles, **fields)


def host(kind="command", **fields):
    return Host.model_construct(name="agent", kind=kind, **fields)


def judge(*trials, planned=None, on=None, secrets=None):
    """Return the result of a case with these trials."""
    return judge_case(planned or plan(), on or host(), trials, secrets or {}).result
