#!/usr/bin/env bash
# Installs the checker from the folder above this one, once in a job, and runs it on the workspace.
# It must be bash: dash drops the inputs that have a hyphen in their name.
set -euo pipefail

stop() {
    echo "::error::The checker could not be installed. It needs Python 3.11 or later as python3" \
        "(actions/setup-python provides it), and access to a Python package index."
    printf 'outcome=error\nexit-code=2\ncomplete=false\n' >>"$GITHUB_OUTPUT"
    exit 2
}
trap stop ERR

# The runner empties RUNNER_TEMP for each job, and gives each version of an Action its own folder.
source=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
venv="$RUNNER_TEMP/checker.$(cksum <<<"$source" | tr " " .)"

# Outside the workspace, no file of a pull request is imported or read as pip's or uv's settings.
if [[ ! -e $venv/installed ]]; then (
    cd "$source"
    unset PYTHONPATH
    python3 -I -m venv --clear "$venv"
    pinned=(--quiet --require-hashes --only-binary :all:)
    "$venv/bin/python" -I -m pip install --disable-pip-version-check "${pinned[@]}" -r image/uv.txt
    install=("$venv/bin/uv" --native-tls pip install --python "$venv/bin/python")
    "${install[@]}" "${pinned[@]}" -r image/build.txt -r image/runtime.txt
    "${install[@]}" --quiet --no-build-isolation --no-deps .
    touch "$venv/installed"
); fi

# The job's own programs come first. A server finds our `uv` and `uvx` if the job has none.
# -I keeps the workspace, PYTHONPATH and HOME off the import path.
PATH="$PATH:$venv/bin" exec "$venv/bin/python" -I -m checker action "$@"
