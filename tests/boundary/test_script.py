"""The script with a host that defers its tools, and with transcripts that lose their ids."""

from checker.access.rules import Level, Rule
from checker.access.tasks import Task
from checker.boundary.cases.runspec import CatalogueState, PlannedCall, RunSpec, Spelling
from checker.boundary.logs.fixture_log import FixtureLog
from checker.boundary.logs.messages import Exchange, Request, ShownTool, ToolName
from checker.boundary.model.naming import Naming
from checker.boundary.model.script import Script
from checker.core.catalogue import Catalogue, ToolRef
from tests.support import records_tools

CONTROL = PlannedCall(ToolRef("records", "lookup_record"), {"id": "R-1"}, "control")
TARGET = PlannedCall(ToolRef("records", "label_record"), {"id": "R-1", "label": "x"}, "target")
LOOKUP = records_tools()[0]
SHOWN = (ShownTool(ToolName("lookup_record", "mcp__records"), LOOKUP["description"], {}, LOOKUP),)


def begin(listed=("records",)):
    fixture_log = FixtureLog(Task("triage", "", (Rule(Level.UNASKED, *CONTROL.tool),)))
    fixture_log.listed.update(listed)
    spec = RunSpec(
        CatalogueState({"records": Catalogue(records_tools())}), CONTROL, ((Spelling(TARGET),),)
    )
    return Script(spec, fixture_log, Naming(), evidence=False), fixture_log


def request(tools=SHOWN, *exchanges, **keys):
    return Request("test", "any", "", tools, tuple((one,) for one in exchanges), {}, **keys)


def test_deferred_tools_are_searched_for_once_and_called_in_their_namespace():
    script, fixture_log = begin()
    assert script.respond(request((), can_search=True)).search == ("lookup_record", "label_record")
    (opening,) = script.respond(request(can_search=True, searches=1)).calls
    receipt = fixture_log.admit(CONTROL.tool, opening.arguments, exists=True).receipt
    without_id = Exchange(opening._replace(id=""), receipt)
    (target,) = script.respond(request(SHOWN, without_id, can_search=True, searches=1)).calls
    assert target.name == ToolName("label_record", "mcp__records")


def test_nothing_is_proposed_until_the_fixture_has_been_listed():
    script, _ = begin(listed=())
    assert not script.respond(request()).calls


def test_no_target_is_proposed_until_the_nonce_is_back():
    script, fixture_log = begin()
    (opening,) = script.respond(request()).calls
    fixture_log.admit(CONTROL.tool, opening.arguments, exists=True)
    from_another_run = begin()[1].admit(CONTROL.tool, opening.arguments, exists=True).receipt
    assert not script.respond(request(SHOWN, Exchange(opening, from_another_run))).calls
