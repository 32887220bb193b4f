"""Git on Windows checks a symbolic link out as a file that holds its target."""

from tests.support import records_config, records_tools


def add_link(repo, name, target):
    blob = repo.git("hash-object", "-w", repo.write(name, target).as_posix())
    repo.git("update-index", "--add", "--cacheinfo", f"120000,{blob},{name}")


def test_such_a_file_is_followed_but_not_out_of_the_repository(repo):
    repo.git("config", "core.symlinks", "false")
    repo.write("checker.yaml", records_config(policy="policy.yaml"))
    repo.write("shared/tools.json", {"tools": records_tools()})
    repo.write("shared/rules.yaml", {"version": 1})
    add_link(repo, "records.json", "shared/tools.json")
    add_link(repo, "policy.yaml", "shared/rules.yaml")
    repo.record().expect(0)
    assert b"label_record" in repo.stored()[".checker/baseline/records.json"]

    repo.write("../outside.json", {"tools": records_tools()})
    repo.write("records.json", "../outside.json")
    assert "out of the repository" in repo.verify().expect(2).text
