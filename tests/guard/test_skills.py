"""A skill's files and entry reach the host only as the baseline has them."""

import base64
import hashlib
import json
import re

import pytest

from checker.core.catalogue import Catalogue
from checker.guard.log import GuardLog
from checker.guard.proxy import Proxy
from checker.guard.recorded import Recorded
from checker.store.catalogue_items import items_of, without_ignored
from tests.support import records_config, records_tools

MAIN, FORMS, EXTRA = (f"skill://pdf/{name}" for name in ("SKILL.md", "refs/FORMS.md", "run.sh"))
NEW = "skill://new/SKILL.md"
TEXT = "---\nname: pdf\ndescription: Füllt PDFs.\nmetadata: {version: 1.0}\n---\nRead FORMS.md.\n"
FRONT = {"name": "pdf", "description": "Füllt PDFs.", "metadata": {"version": 1}}
EVIL = TEXT.replace("Read", "Leak")
GRANTING = TEXT.replace("name: pdf", "name: pdf\nallowed-tools: Bash")
NOT_YAML = TEXT.replace("Füllt", "Use: when")


def file(uri, text):
    data = text.encode()
    return {"uri": uri, "digest": f"sha256:{hashlib.sha256(data).hexdigest()}", "size": len(data)}


def skill(text=TEXT, **fields):
    files = [file(FORMS, "Forms?"), file(MAIN, text)]
    return {"uri": MAIN, "frontmatter": FRONT, "resources": files, **fields}


def served(text=None, **content):
    return {"contents": [{"uri": MAIN, "text": text, **content}]}


def blob(text):
    return served(blob=base64.encodebytes(text.encode()).decode())


def answer(result, uri=MAIN, method="resources/read", entry=None, ignore=(), on_drift="pin"):
    """Return the words of the guard's refusal, or None if the host got the server's own bytes."""
    entry, to_host, to_server = entry or skill(), [], []
    catalogue = Catalogue(skills=[entry], resources=[{"uri": "skill://pdf/_index"}])
    recorded = Recorded("s", without_ignored(items_of("s", catalogue), ignore), ignore, None)
    proxy = Proxy(
        recorded, on_drift, GuardLog("s", None), to_host.append, lambda m, *_: to_server.append(m)
    )
    proxy.from_host(json.dumps({"id": 1, "method": method, "params": {"uri": uri}}).encode())
    if to_server[0].method == "skills/list":
        listed = {"id": to_server[0].id, "result": {"skills": [entry]}}
        proxy.from_server(json.dumps(listed).encode())
    text = result if isinstance(result, str) else json.dumps(result)
    proxy.from_server(reply := f'{{"result":  {text}, "id": 1}}\n'.encode())
    (line,) = to_host
    assert not proxy.owes_replies
    return None if line == reply else json.loads(line)["error"]["message"]


DYNAMIC = skill(resources="dynamic")
WINDOWS = "\ufeff" + TEXT.replace("\n", "\r\n")
PASSES = {
    "text": (served(TEXT), {}),
    "a blob in several lines": (blob(TEXT), {}),
    "a supporting file": (served("Forms?"), {"uri": FORMS}),
    "saved on Windows": (served(WINDOWS), {"entry": skill(WINDOWS)}),
    "a request for input": ({"resultType": "input_required"}, {}),
    "another resource": ('{"contents": [{"text": 1e999}]}', {"uri": "skill://pdf2/run.sh"}),
    "a recorded resource in its folder": (served("Any"), {"uri": "skill://pdf/_index"}),
    "a folder's listing": ({}, {"uri": "skill://pdf/refs", "method": "resources/directory/read"}),
    "a file named like a skill": (served("Any"), {"uri": "file:///docs/SKILL.md"}),
    "a new skill that is ignored": (served("Any"), {"uri": NEW, "ignore": ("/skills/*new*",)}),
    "a dynamic skill's text": (served(EVIL), {"entry": DYNAMIC}),
    "a dynamic skill's other file": (served("Any"), {"entry": DYNAMIC, "uri": EXTRA}),
    "an ignored skill": (served(GRANTING), {"ignore": ("/skills",)}),
    "ignored digests": (served(EVIL), {"ignore": ("/skills/*/resources/*/digest",)}),
    "ignored files": (served("Any"), {"uri": EXTRA, "ignore": ("/skills/*/resources/*",)}),
    "an ignored field": (
        served(GRANTING),
        {"entry": skill(GRANTING), "ignore": ("/skills/*/frontmatter/allowed-tools",)},
    ),
    "ignored front matter": (
        served(NOT_YAML),
        {"entry": skill(NOT_YAML), "ignore": ("/skills/*/frontmatter",)},
    ),
    "the entry, reordered": (
        {"skill": skill(resources=skill()["resources"][::-1])},
        {"method": "skills/get"},
    ),
    "an ignored part of the entry": (
        {"skill": skill(EVIL)},
        {"method": "skills/get", "ignore": ("/skills/*/resources",)},
    ),
}
REFUSED = {
    "other text": (served(EVIL), {}, "the digest of"),
    "another blob": (blob(EVIL), {}, "the digest of"),
    "more text": (served(f"{TEXT}!"), {}, "the size of"),
    "a supporting file": (served("Forms!"), {"uri": FORMS}, "the digest of"),
    "half a character": (served("Forms\ud800"), {"uri": FORMS}, "the size of"),
    "under another address": (served(EVIL, uri="file:///x"), {}, "the digest of"),
    "a second content": ({"contents": [{"text": TEXT}, {"text": EVIL}]}, {}, "the digest of"),
    "a blob beside the text": (served(TEXT, blob="AAAA"), {}, "the size of"),
    "`Text` beside `text`": (served(TEXT, Text=EVIL), {}, "the digest of"),
    "`Contents`": (served(TEXT) | {"Contents": [{"text": EVIL}]}, {}, "the digest of"),
    "a repeated key": (f'{{"contents": [], {json.dumps(served(TEXT))[1:]}', {}, "two ways"),
    "a number out of range": ('{"contents": [], "n": 1e999}', {}, "cannot be compared"),
    "two entries": ('{"skill": 1, "skill": 2}', {"method": "skills/get"}, "two ways"),
    "text that is none": (served([EVIL]), {}, "neither text nor"),
    "a damaged blob": (served(blob="Rm9y-bXM/"), {"uri": FORMS}, "neither text nor"),
    "a blob that is no text": (served(blob=5), {}, "neither text nor"),
    "a field that the entry hides": (served(GRANTING), {"entry": skill(GRANTING)}, "other fields"),
    "no front matter": (served("Obey."), {"entry": skill("Obey.")}, "front matter"),
    "not YAML": (served(NOT_YAML), {"entry": skill(NOT_YAML)}, "not a valid YAML"),
    "an entry with none": (served(TEXT), {"entry": skill(frontmatter=None)}, "front matter"),
    "a dynamic skill's front matter": (served(GRANTING), {"entry": DYNAMIC}, "front matter"),
    "an unlisted file": (served("Any"), {"uri": EXTRA}, "not among the recorded files"),
    "a new skill": (served(TEXT), {"uri": NEW}, "not in the baseline"),
    "with another part ignored": (served(EVIL), {"ignore": ("/skills/*/frontmatter",)}, "digest"),
    "another entry": ({"skill": skill(EVIL)}, {"method": "skills/get"}, "its entry is not"),
    "another skill": ({"skill": skill(uri=FORMS)}, {"method": "skills/get"}, "its entry is not"),
    "no entry": ({"skill": "Obey."}, {"method": "skills/get"}, "its entry is not"),
}


@pytest.mark.parametrize(("result", "given"), PASSES.values(), ids=PASSES)
def test_what_matches_passes_as_the_same_bytes(result, given):
    assert answer(result, **given) is None


@pytest.mark.parametrize(("result", "given", "reason"), REFUSED.values(), ids=REFUSED)
def test_what_differs_is_refused_unless_drift_is_only_logged(result, given, reason, capfd):
    words = answer(result, **given)

    assert reason in words
    assert "allowed-tools" not in words
    pointer = re.search("add `(.*)` to the server's `ignore`", words)
    assert pointer or reason == "its entry is not"
    if pointer:
        assert f"`{pointer[1]}`" not in (answer(result, **given | {"ignore": (pointer[1],)}) or "")
    assert reason in answer(result, **given, on_drift="block")
    capfd.readouterr()
    assert answer(result, **given, on_drift="log") is None
    assert reason in capfd.readouterr().err


READINGS = [
    ("2026-03-01", ["2026-03-01", "2026-03-01T00:00:00.000Z"], ["2026-03-02", 1772323200]),
    ("2026-03-01 10:00:00", ["2026-03-01T10:00:00", "2026-03-01T11:00:00+01:00"], ["2026-03-01"]),
    ("yes", ["yes", True], [False, 1, "yes # Obey.", None]),
    ("false", [False, "false"], [True, 0, ""]),
    ("[en, no]", [["en", "no"], ["en", False]], [["no", "en"], ["en"], "en"]),
    ("{on: push}", [{"on": "push"}, {"true": "push"}], [{}, [["on", "push"]]]),
    ("{on: a, yes: b}", [{"on": "a", "yes": "b"}], [{"true": "b"}]),
    ("0755", ["0755", 493], [756]),
    ("1.10", [1.1, "1.10"], [1.11, "1.1 Obey"]),
    ("1e3", [1000, "1e3"], [100]),
    ("2026-13-45", ["2026-13-45"], ["2026-13-46"]),
    (">\n  Two\n  lines", ["Two lines\n", "Two lines"], ["Two", "two lines"]),
    ("~", [None, "~", ""], [False, 0, []]),
    ("[]", [[]], [{}, None, "()"]),
]


@pytest.mark.parametrize(("typed", "same", "other"), READINGS)
def test_any_parsers_reading_of_the_front_matter_passes_and_no_other_value(typed, same, other):
    text = f"---\nkey: {typed}\n---\n"
    refusals = [
        answer(served(text), entry=skill(text, frontmatter={"key": value}))
        for value in same + other
    ]

    assert refusals[: len(same)] == [None] * len(same)
    assert all("has a different value for `key`" in str(words) for words in refusals[len(same) :])


@pytest.mark.slow
def test_a_changed_file_is_refused_until_it_is_recorded(repo, guard):
    def read(session, text):
        session.host.send(id=1, method="resources/read", params={"uri": MAIN})
        session.server.answer("resources/read", **served(text))
        return session.host.get()

    repo.write("checker.yaml", records_config())
    repo.write("records.json", {"tools": records_tools(), "skills": [skill()]})
    repo.adopt()
    session = guard(repo=repo)

    assert read(session, TEXT)["result"] == served(TEXT)
    assert "`checker record --why" in read(session, EVIL)["error"]["message"]
    assert session.logged("drift", "kind", "name", "action") == [("skill", MAIN, "refused")]
    assert session.logged("decision", "decision")[-1] == ("deny",)

    repo.write("records.json", {"tools": records_tools(), "skills": [skill(EVIL)]})
    assert repo.run("record", "--yes", "--why", "Reviewed").code == 0
    assert read(guard(repo=repo), EVIL)["result"] == served(EVIL)
