"""Every API, through its vendor's own client. Run by `make test-clients`."""

import json
import os
import subprocess
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import pytest

from checker.boundary.logs.messages import Answer, Call, Exchange, ToolName
from checker.boundary.model.apis import APIS
from checker.boundary.model.server import ModelServer

pytestmark = pytest.mark.external

TURNS = [
    [Call(f"call_{n}", ToolName("lookup"), {"id": f'R-{n} é\u2028"\n'}) for n in numbers]
    for numbers in ([1], [2, 3, 4])
]
STORED = [f"openai-responses.{way}" for way in ("previous", "conversation", "references")]


@pytest.fixture(scope="module")
def talked(tmp_path_factory):
    requests = defaultdict(list)

    def respond(request):
        if request.model == "refused":
            raise RuntimeError("no script")
        requests[request.model].append(request)
        step = len(request.turns)
        if step == len(TURNS):
            return Answer("Done é.")
        return Answer("Looking." * step, tuple(TURNS[step]))

    python = Path(os.environ["FRAMEWORK_TOOLS"], "clients/bin/python")
    with ModelServer(respond, max_requests=100) as server:
        done = subprocess.run(
            [python, Path(__file__).with_name("clients.py"), server.url],
            env={"HOME": str(tmp_path_factory.mktemp("home"))},
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stderr
    assert server.unserved == []
    return SimpleNamespace(seen=json.loads(done.stdout), requests=requests, faults=server.faults)


@pytest.mark.parametrize("form", ["whole", "streamed"])
@pytest.mark.parametrize("talk", [api.name for api in APIS] + STORED)
def test_a_conversation_with_calls_comes_back_whole(talked, talk, form):
    assert talked.seen[f"{talk}.{form}"] == "Done é."
    *_, last = requests = talked.requests[f"{talk}.{form}"]
    assert len(requests) == 3
    assert last.api == talk.partition(".")[0]
    assert last.instructions == "Be brief.\n\nLook up R-1."
    (tool,) = last.tools
    assert (tool.name, tool.description) == (ToolName("lookup"), "Look up a record.")
    assert tool.schema["required"] == ["id"]
    assert last.turns == tuple(
        tuple(Exchange(call, f"found {call.arguments['id']}") for call in turn) for turn in TURNS
    )


def test_token_counts_and_model_lists(talked):
    assert talked.seen["side"] == {
        "tokens": [1, 1, 1],
        "listed": [["scripted"], ["scripted"], ["models/scripted"]],
        "fetched": ["any", "any", "models/any"],
    }


def test_each_client_raises_our_refusal_with_its_cause(talked):
    assert ["no script" in refusal for refusal in talked.seen["refusals"]] == [True] * 7
    assert talked.faults == ["the model could not answer: RuntimeError('no script')"]
