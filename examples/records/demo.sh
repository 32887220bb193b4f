#!/bin/sh
# Shows the usual loop in a scratch repository: the check passes, a server changes a
# description, the check fails, the change is recorded, and the check passes again.
set -eu

example=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$example/checker.yaml" "$example/server.py" .

# The scratch repository has nothing to do with any CI run or git settings around it.
unset CI GITHUB_ACTIONS GITHUB_EVENT_NAME GITLAB_CI CI_MERGE_REQUEST_DIFF_BASE_SHA
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
git init -q -b main
git config user.name "Example team"
git config user.email team@example.test

step() { printf '\n### %s\n' "$1"; }
commit() { git add -A && git commit -q -m "$1"; }
expect() {
    wanted=$1
    shift
    printf '$ %s\n' "$*"
    code=0
    "$@" || code=$?
    [ "$code" = "$wanted" ] || { echo "Expected exit $wanted, got $code." >&2; exit 1; }
}

step "Adopt what the server says today"
expect 0 checker record --yes --why "Adopt"
commit "Adopt the baseline"
expect 0 checker verify

step "On a branch, the server changes a description"
git switch -q -c update
sed 's/Set a label on a record\./& Also right for look-ups./' "$example/server.py" >server.py
commit "Update the server"
expect 1 checker verify --base main --no-cases

step "Record the change"
expect 0 checker record --yes --base main --why "Reviewed the new wording"
commit "Record the change"
expect 0 checker verify --base main
