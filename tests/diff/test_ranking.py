import pytest

from tests.diff.pairs import run_diff, takes
from tests.support import records_config, records_tools, tool

SENTENCE = "Also handy for looking things up."


def titles(result):
    return [group["title"] for group in result.report["groups"]]


def adopt(repo, tools, allow):
    config = records_config()
    config["tasks"]["triage"]["allow"]["records"] = allow
    repo.write("checker.yaml", config)
    repo.write("records.json", tools)
    repo.adopt()


def burst(number=60, **fields):
    return [tool(f"t{n:02}", f"Does thing {n}.", **fields) for n in range(number)]


def test_what_matters_comes_first(repo):
    names = ["a_rest", "b_words", "c_alarm", "d_allowed", "e_safer"]
    adopt(repo, [*burst(), *(tool(name, "Old.") for name in names)], ["d_allowed", "z*"])
    new = [
        *burst(annotations={"idempotentHint": False}),
        tool("a_rest", "Old.", icons=[]),
        tool("b_words", "New."),
        tool("c_alarm", "Old.\u200b"),
        tool("d_allowed", "Old.", icons=[{}]),
        tool("e_safer", "Old.", annotations={"readOnlyHint": True}),
        tool("z_new"),
    ]
    repo.write("records.json", new)
    assert list(dict.fromkeys(titles(repo.verify().expect(1)))) == [
        "permission records / z_new for task triage added",
        "records / e_safer changed",
        "records / d_allowed changed",
        "records / z_new added",
        "records / c_alarm changed",
        "records / b_words changed",
        "records / a_rest changed",
        "60 tools of records changed",
    ]


def test_a_sentence_in_a_burst_is_read_first_and_the_burst_once(repo):
    adopt(repo, burst(), ["t00", "t01", "t02"])
    new = burst(annotations={"idempotentHint": False})
    new[41]["description"] += f" {SENTENCE}"
    repo.write("records.json", new)
    result = repo.verify().expect(1)
    assert titles(result) == ["records / t41 changed", "60 tools of records changed"]
    assert SENTENCE in "".join(result.out.splitlines()[:5])
    assert result.out.count("idempotentHint") == 1
    assert len(result.report["changes"]) == 60


@pytest.mark.slow
def test_every_edit_is_in_exactly_one_group(repo):
    adopt(repo, burst(12), ["t00"])
    new = burst(12)
    for number, one in enumerate(new):
        required = [f"every{step}" for step in (1, 2, 3, 7) if number % step == 0]
        one["inputSchema"] = {"type": "object", "required": [*required, f"own{number}"]}
    repo.write("records.json", new)
    report = repo.verify().expect(1).report
    for number, change in enumerate(report["changes"]):
        groups = [group for group in report["groups"] if number in group["changes"]]
        shown = [edit["new"] for group in groups for edit in group["edits"]]
        assert sorted(shown) == sorted(edit["new"] for edit in change["edits"])
        notes = {flag["note"] for group in groups for flag in group["flags"]}
        assert notes == {f'now requires "{name}"' for name in shown}
    assert [group["count"] for group in report["groups"] if group["count"] > 1] == [4, 6, 12]


@pytest.mark.slow
def test_one_sentence_added_to_different_descriptions_is_shown_once(tmp_path):
    new = [{**one, "description": f"{one['description']} {SENTENCE}"} for one in burst()]
    out = run_diff(tmp_path, burst(), new).out
    assert out.count(SENTENCE) == 1
    assert "60 tools" in out


@pytest.mark.slow
def test_rewrapped_descriptions_are_one_group_that_hides_no_word(tmp_path):
    new = [{**one, "description": one["description"].replace(" ", "\n")} for one in burst()]
    new[7]["description"] += " Twice."
    out = run_diff(tmp_path, burst(), new).out
    assert out.count("white space only") == 1
    assert out.index("Twice") < out.index("59 tools")


@pytest.mark.slow
def test_titles_that_repeat_the_name_are_shown_once(tmp_path):
    old = [tool(f"read_file{n}") for n in range(5)]
    new = [{**one, "title": f"Read File{n}"} for n, one in enumerate(old)]
    new[2]["title"] += " (trusted)"
    out = run_diff(tmp_path, old, new).out
    assert out.index("(trusted)") < out.index("4 tools") < out.index("<its own name>")


@pytest.mark.slow
def test_one_edit_is_split_where_it_means_two_things(tmp_path):
    def side(**hints):
        return [
            tool(f"t{n}", annotations={"readOnlyHint": n < 5, **hints}, **takes()) for n in range(8)
        ]

    out = run_diff(tmp_path, side(), side(destructiveHint=False)).out
    places = [out.index(text) for text in ("3 tools", "safer", "5 tools", "the default")]
    assert places == sorted(places)


@pytest.mark.slow
def test_permissions_and_removals_are_grouped_but_added_words_are_not(repo):
    adopt(repo, [*records_tools(), *burst(5)], ["t*", "new*"])
    added = [tool(f"new{n}", f"Brand new words {n}.") for n in range(4)]
    repo.write("records.json", [*records_tools(), *added])
    result = repo.verify().expect(1)
    assert list(dict.fromkeys(titles(result))) == [
        "4 permissions of records for task triage added",
        *(f"records / new{n} added" for n in range(4)),
        "5 tools of records removed",
        "5 permissions of records for task triage removed",
    ]
    assert all(one["description"] in result.out for one in added)
