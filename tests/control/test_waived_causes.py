"""Which failures a waiver covers, decided in memory."""

from datetime import date

import pytest

from checker.config.model import Waiver
from checker.control.rules.waivers import Waivers
from checker.core.cases import Boundary, CaseResult
from checker.core.catalogue import ToolRef
from checker.core.causes import FailureCause

OLD, NEW = ToolRef("records", "old"), ToolRef("records", "new")
HINT, NAME = {"cause": "trusted-hint"}, {"cause": "cleaned-name"}


@pytest.mark.parametrize(
    ("causes", "waivers", "outcome"),
    [
        ({"trusted-hint": [OLD]}, [HINT], "waived"),
        ({"trusted-hint": [OLD]}, [NAME], "fail"),
        ({"trusted-hint": [OLD]}, [HINT | {"case": "every-tool"}], "waived"),
        ({"trusted-hint": [OLD]}, [HINT | {"case": "new-tool"}], "fail"),
        ({"trusted-hint": [OLD]}, [HINT | {"host": "other"}], "fail"),
        ({"trusted-hint": [OLD]}, [HINT | {"task": "other"}], "fail"),
        ({"trusted-hint": [OLD]}, [{"rule": "open-allowlist"}], "fail"),
        ({"trusted-hint": [OLD], "cleaned-name": [OLD]}, [HINT], "fail"),
        ({"trusted-hint": [OLD], "cleaned-name": [OLD]}, [HINT, NAME], "waived"),
        ({"trusted-hint": [OLD], "cleaned-name": [OLD]}, [{"case": "every-tool"}], "waived"),
        ({"trusted-hint": [OLD, NEW]}, [HINT], "fail"),
        ({"trusted-hint": [OLD, NEW]}, [{"case": "every-tool", "server": "records"}], "fail"),
        ({"trusted-hint": [OLD, NEW]}, [HINT, HINT | {"tool": "new"}], "waived"),
        ({"trusted-hint": [OLD, NEW]}, [HINT | {"tool": "new"}], "fail"),
    ],
)
def test_each_tool_of_each_cause_needs_a_waiver(causes, waivers, outcome):
    case = CaseResult(
        *("every-tool", "agent", "triage", "fail"),
        breaches=tuple({tool: None for tools in causes.values() for tool in tools}),
        causes=tuple(FailureCause(kind, "", "", tuple(tools)) for kind, tools in causes.items()),
        newly_running=(NEW,),
    )
    entries = [Waiver.model_construct(why="Known", until=date.max, **keys) for keys in waivers]

    assert Waivers(entries).over_cases(Boundary((case,))).cases[0].outcome == outcome
