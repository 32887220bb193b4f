"""The base of each CI event, in the shallow clones that CI makes."""

import pytest

from tests.action.forge import NO_COMMIT, check_out, github, merge, pull_request

LABEL = ("tool", "label_record", "changed")
LOOKUP = ("tool", "lookup_record", "changed")
CLONES = pytest.mark.parametrize(
    ("depth", "credentials"),
    [(1, True), pytest.param(0, False, marks=pytest.mark.slow)],
    ids=["shallow", "full"],
)


def on_github(job, event, payload, *args):
    return job.verify(*args, env=github(job, event, payload))


def on_gitlab(job, source, **variables):
    env = {
        "CI": "true",
        "GITLAB_CI": "true",
        "CI_PIPELINE_SOURCE": source,
        "CI_DEFAULT_BRANCH": "main",
        "CI_COMMIT_SHA": job.git("rev-parse", "HEAD"),
        "CI_COMMIT_BEFORE_SHA": NO_COMMIT,
    }
    return job.verify(env={**env, **variables})


def merge_request(diff_base, target=""):
    return {
        "CI_MERGE_REQUEST_IID": "1",
        "CI_MERGE_REQUEST_EVENT_TYPE": "merged_result" if target else "detached",
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": diff_base,
        "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": target,
    }


def push(branch, before, after, **more):
    return {"ref": f"refs/heads/{branch}", "before": before, "after": after, **more}


def base_of(result):
    return result.report["base"]


@pytest.mark.parametrize(("depth", "credentials"), [(1, True), (2, False), (0, False)])
def test_a_pull_request_is_compared_with_its_first_parent_not_a_stale_base_sha(
    history, tmp_path, depth, credentials
):
    job = check_out(history.origin, tmp_path, history.merged, depth, credentials)
    result = on_github(job, "pull_request", pull_request(history.fork, history.head)).expect(0)
    assert base_of(result) == history.main
    assert result.changes == {LABEL}
    assert job.git("status", "--porcelain") == ""
    assert job.git("rev-parse", "HEAD") == history.merged


def test_a_base_that_cannot_be_fetched_is_inconclusive_and_names_the_line_to_add(history, tmp_path):
    job = check_out(history.origin, tmp_path, history.merged, credentials=False)
    result = on_github(job, "pull_request", pull_request(history.fork, history.head)).expect(3)
    assert "fetch-depth:" in result.text
    assert not result.report["complete"]


@pytest.mark.slow
@CLONES
@pytest.mark.parametrize("kind", ["pull request's head", "push of three commits", "new branch"])
def test_a_branch_is_compared_with_where_its_new_commits_start(
    history, tmp_path, kind, depth, credentials
):
    event, payload = {
        "pull request's head": ("pull_request", pull_request(history.main, history.head)),
        "push of three commits": ("push", push("feature", history.fork, history.head)),
        "new branch": ("push", push("feature", NO_COMMIT, history.head)),
    }[kind]
    job = check_out(history.origin, tmp_path, history.head, depth, credentials)
    result = on_github(job, event, payload).expect(0)
    assert base_of(result) == history.fork
    assert result.changes == {LABEL}


@CLONES
def test_a_head_that_is_itself_a_merge_cannot_choose_its_own_base(
    history, tmp_path, depth, credentials
):
    job = check_out(history.origin, tmp_path, history.rewrite, depth, credentials)
    result = on_github(job, "pull_request", pull_request(history.main, history.rewrite)).expect(1)
    assert base_of(result) == history.main
    assert "ledger-rewritten" in result.rules


@pytest.mark.slow
def test_a_commit_that_an_earlier_step_made_does_not_hide_the_pull_request(history, tmp_path):
    job = check_out(history.origin, tmp_path, history.merged, depth=0)
    env = github(job, "pull_request", pull_request(history.main, history.head))
    job.commit("Format")
    assert job.verify(env=env).expect(0).changes == {LABEL}


@CLONES
def test_a_merge_group_is_compared_with_its_base_sha(history, tmp_path, depth, credentials):
    job = check_out(history.origin, tmp_path, history.queued, depth, credentials)
    group = {"base_sha": history.main, "head_sha": history.queued, "base_ref": "refs/heads/main"}
    result = on_github(job, "merge_group", {"merge_group": group}).expect(0)
    assert base_of(result) == history.main
    assert result.changes == {LABEL}


@pytest.mark.slow
def test_a_new_branch_with_no_default_branch_in_reach_is_inconclusive(history, tmp_path):
    job = check_out(history.origin, tmp_path, history.rewrite, credentials=False)
    result = on_github(job, "push", push("rewrite", NO_COMMIT, history.rewrite)).expect(3)
    assert "fetch-depth: 0" in result.text


@pytest.mark.slow
def test_the_first_push_of_a_repository_and_a_tag_can_pass(history, tmp_path):
    job = check_out(history.origin, tmp_path, history.main)
    on_github(job, "push", push("main", NO_COMMIT, history.main)).expect(0)
    on_github(job, "push", push("", NO_COMMIT, history.main, ref="refs/tags/v1")).expect(0)


@pytest.mark.slow
@CLONES
def test_a_force_push_is_compared_with_the_last_commit_that_both_share(
    history, tmp_path, depth, credentials
):
    job = check_out(history.origin, tmp_path, history.head, depth, credentials)
    payload = push("feature", history.docs, history.head, forced=True)
    assert base_of(on_github(job, "push", payload).expect(0)) == history.fork


@pytest.mark.slow
@pytest.mark.parametrize(
    "event", ["schedule", pytest.param("workflow_dispatch", marks=pytest.mark.slow)]
)
def test_a_run_with_no_change_behind_it_is_compared_with_head(history, tmp_path, event):
    job = check_out(history.origin, tmp_path, history.unrecorded, credentials=False)
    result = on_github(job, event, {}).expect(1)
    assert base_of(result) == history.unrecorded
    assert "unrecorded-change" in result.rules


@pytest.mark.slow
def test_the_base_option_outranks_the_event(history, tmp_path):
    job = check_out(history.origin, tmp_path, history.merged)
    payload = pull_request(history.fork, history.head)
    result = on_github(job, "pull_request", payload, "--base", history.adopted).expect(0)
    assert result.changes == {LABEL, LOOKUP}


@pytest.mark.slow
@pytest.mark.parametrize("base", ["origin/main", "main"])
def test_a_branch_given_as_the_base_is_fetched(history, tmp_path, base):
    job = check_out(history.origin, tmp_path, history.head)
    payload = pull_request(history.main, history.head)
    result = on_github(job, "pull_request", payload, "--base", base).expect(0)
    assert base_of(result) == history.fork


@pytest.mark.slow
@pytest.mark.parametrize("event", ["pull_request", "merge_group", "push"])
@pytest.mark.parametrize(
    "text",
    [
        None,
        "{",
        "[]",
        "{}",
        '{"pull_request": null, "merge_group": 1, "before": ["x"]}',
        '{"pull_request": {"base": {"sha": "--all"}, "head": {"sha": "--all"}},'
        ' "merge_group": {"base_sha": "--all"}, "before": "--all"}',
    ],
    ids=["missing", "cut-short", "list", "empty", "wrong-types", "not-a-commit"],
)
def test_an_event_file_that_names_no_base_never_passes(history, tmp_path, event, text):
    job = check_out(history.origin, tmp_path, history.head)
    env = github(job, event, {})
    path = tmp_path / "workflow/event.json"
    path.unlink() if text is None else path.write_text(text)
    assert job.verify(env=env).code in (2, 3)


@pytest.mark.slow
def test_pull_request_target_does_not_pass_a_pull_request_that_is_not_checked_out(
    history, tmp_path
):
    job = check_out(history.origin, tmp_path, history.main, depth=0)
    payload = pull_request(history.main, history.unrecorded)
    result = on_github(job, "pull_request_target", payload, "--if-touched").expect(3)
    assert "base" in {problem["part"] for problem in result.report["problems"]}
    assert "`pull_request`" in result.text


@pytest.mark.slow
def test_pull_request_target_starts_no_server(adopted, tmp_path):
    base = adopted.git("rev-parse", "HEAD")
    adopted.git("checkout", "-q", "-b", "feature")
    adopted.set_up_records(servers={"records": {"command": "touch", "args": ["started"]}})
    head = adopted.commit()
    job = check_out(adopted, tmp_path / "job", merge(adopted, base, head, "refs/pull/1/merge"), 2)
    result = on_github(job, "pull_request_target", pull_request(base, head))
    assert result.code in (1, 3)
    assert "pull_request_target" in result.text
    assert not (job.path / "started").exists()


@pytest.mark.slow
@CLONES
def test_a_merge_request_is_compared_with_its_diff_base(history, tmp_path, depth, credentials):
    job = check_out(history.origin, tmp_path, history.head, depth, credentials)
    result = on_gitlab(job, "merge_request_event", **merge_request(history.fork)).expect(0)
    assert base_of(result) == history.fork


def test_a_merged_result_is_compared_with_its_target_not_the_older_diff_base(history, tmp_path):
    job = check_out(history.origin, tmp_path, history.merged)
    result = on_gitlab(job, "merge_request_event", **merge_request(history.fork, history.main))
    assert base_of(result.expect(0)) == history.main


@pytest.mark.slow
def test_gitlab_pushes_new_branches_and_schedules(history, tmp_path):
    job = check_out(history.origin, tmp_path, history.head)
    branch = {"CI_COMMIT_BRANCH": "feature"}
    pushed = on_gitlab(job, "push", CI_COMMIT_BEFORE_SHA=history.unrecorded, **branch)
    assert base_of(pushed.expect(0)) == history.unrecorded
    assert base_of(on_gitlab(job, "push", **branch).expect(0)) == history.fork
    assert base_of(on_gitlab(job, "schedule", **branch).expect(0)) == history.head


@pytest.mark.slow
def test_a_rebased_gitlab_branch_is_not_held_to_the_records_of_its_old_tip(history, tmp_path):
    job = check_out(history.origin, tmp_path, history.docs)
    result = on_gitlab(job, "push", CI_COMMIT_BEFORE_SHA=history.head, CI_COMMIT_BRANCH="feature")
    assert base_of(result.expect(0)) == history.fork


@pytest.mark.slow
def test_a_force_push_that_drops_a_record_from_the_default_branch_fails(history, tmp_path):
    job = check_out(history.origin, tmp_path, history.docs)
    result = on_github(job, "push", push("main", history.main, history.docs, forced=True))
    assert "ledger-rewritten" in result.expect(1).rules


@pytest.mark.slow
def test_gitlab_is_told_its_own_line_to_add(history, tmp_path):
    job = check_out(history.origin, tmp_path, history.head, credentials=False)
    result = on_gitlab(job, "merge_request_event", **merge_request(history.fork)).expect(3)
    assert "GIT_DEPTH" in result.text


@pytest.mark.slow
def test_another_ci_must_give_the_base(history, tmp_path):
    job = check_out(history.origin, tmp_path, history.head, depth=0)
    result = job.verify(env={"CI": "true"})
    assert result.code in (2, 3)
    assert "--base" in result.text
