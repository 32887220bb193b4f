name: Stand-in for actions/setup-python
description: Puts a new environment of this machine's Python on PATH.
inputs:
  python-version: {description: It is ignored.}
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/python"
        echo "$RUNNER_TEMP/python/bin" >>"$GITHUB_PATH"
