"""After any history, the gate agrees with a plain model of the rules, and `record` fixes it."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests.control.helpers import record_paths
from tests.support import Repo, tool

NAMES = ("first", "second")
EDITS = st.tuples(st.sampled_from(NAMES), st.sampled_from(["A", "B", "C"]))
STEPS = st.one_of(
    st.tuples(st.just("edit"), EDITS),
    st.tuples(st.just("edit and record"), EDITS),
    st.tuples(st.just("main moves, merge"), EDITS),
    st.tuples(st.sampled_from(["record", "revert"]), st.none()),
)


class History:
    """Knows what each record saw from having watched it being made, not from reading it."""

    def __init__(self, path):
        self.repo = Repo.create(path)
        self.made = {}
        servers = {"s": {"catalogue": "c.json"}}
        self.repo.write("checker.yaml", {"version": 1, "servers": servers})
        self.repo.write("c.json", [tool(name, "A") for name in NAMES])
        self.record()
        self.repo.commit()
        self.repo.git("switch", "-qc", "topic")

    def words(self):
        return {
            entry["name"]: entry["description"] for entry in json.loads(self.repo.read("c.json"))
        }

    def present(self):
        return {path.name for path in record_paths(self.repo)}

    def at_base(self):
        base = self.repo.git("merge-base", "main", "HEAD")
        paths = self.repo.git("ls-tree", "--name-only", base, ".checker/changes/").split()
        return {Path(path).name for path in paths}

    def uncovered(self, records):
        def follows(later, earlier):
            known = self.made[later][1] & records
            return earlier in known or any(follows(middle, earlier) for middle in known)

        found = {}
        for name, text in self.words().items():
            touching = [record for record in records if name in self.made[record][0]]
            latest = [r for r in touching if not any(follows(other, r) for other in touching)]
            if {self.made[record][0][name] for record in latest} != {text}:
                found[name] = text
        return found

    def should_pass(self):
        try:
            tools = json.loads(self.repo.read(".checker/baseline/s.json"))["tools"]
        except ValueError:
            return False
        is_fresh = {name: entry["description"] for name, entry in tools.items()} == self.words()
        return is_fresh and self.at_base() <= self.present() and not self.uncovered(self.present())

    def edit(self, name, text):
        self.repo.write("c.json", [tool(*pair) for pair in (self.words() | {name: text}).items()])

    def record(self):
        base = ("--base", "main") if self.made else ()
        known = self.present() | (self.at_base() if self.made else set())
        pending = self.uncovered(known)
        self.repo.record(*base).expect(0)
        new = self.present() - known
        assert len(new) == bool(pending)
        heads = {r for r in known if not any(r in self.made[other][1] for other in known)}
        self.made |= dict.fromkeys(new, (pending, heads))

    def take(self, step, edit):
        git = self.repo.git
        if step == "main moves, merge":
            git("switch", "-q", "main")
            self.edit(*edit)
            self.record()
            self.repo.commit()
            git("switch", "-q", "topic")
            git("merge", "--no-edit", "main", check=False)
        elif step == "revert":
            is_merge = len(git("log", "-1", "--format=%P").split()) == 2
            if git("log", "-1", "--format=%P"):
                git("revert", "--no-commit", *(("-m", "1") if is_merge else ()), "HEAD")
        elif edit:
            self.edit(*edit)
        # A conflict in the catalogue is settled; one in the baseline is left as git left it.
        if "<<<<<<<" in self.repo.read("c.json"):
            git("checkout", "--ours", "c.json")
        if step.endswith("record"):
            self.record()
        self.repo.commit()


@pytest.mark.slow
@settings(
    max_examples=15,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(st.lists(STEPS, min_size=3, max_size=6))
def test_the_gate_is_green_exactly_when_every_change_is_on_record(steps):
    with tempfile.TemporaryDirectory() as folder:
        history = History(Path(folder) / "repo")
        for step in steps:
            history.take(*step)
            history.repo.verify("--base", "main").expect(0 if history.should_pass() else 1)
        history.record()
        history.repo.verify("--base", "main").expect(0)
