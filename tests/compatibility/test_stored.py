"""What earlier releases wrote still opens, whole. Never edit the folders here; add one.

Their hidden files are kept as `dot-NAME`, so that no tool takes them for this repository's own.
"""

import shutil
from pathlib import Path

import pytest

RELEASES = sorted(Path(__file__).parent.glob("format-*"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def stored(request, repo):
    return unpack(request.param, repo)


def unpack(folder, repo):
    shutil.copytree(folder, repo.path, dirs_exist_ok=True)
    for path in list(repo.path.glob("dot-*")):
        path.rename(path.with_name(path.name.replace("dot-", ".")))
    repo.commit()
    return repo


def test_it_passes_with_no_change_and_no_new_record(stored):
    assert stored.verify().expect(0).changes == set()
    assert stored.run("log").expect(0).out.count("Platform team") == 2
    assert "vendor-flag" in stored.run("cases").expect(0).out


@pytest.mark.slow
def test_the_next_record_needs_no_grant_and_keeps_the_old_ones(stored):
    records = {path: path.read_bytes() for path in stored.path.glob(".checker/changes/*")}
    stored.record().expect(0)
    assert "older-baseline" not in stored.verify().expect(0).notices
    assert records == {path: path.read_bytes() for path in records}


@pytest.mark.slow
def test_its_report_can_be_recorded_on_top_of_its_records(stored):
    stored.write("records.json", stored.read("records.json").replace("up a rec", "up one rec"))
    assert stored.verify().expect(1).changes == {("tool", "lookup_record", "changed")}
    stored.record("--from", "report.json").expect(0)
    stored.verify().expect(0)
