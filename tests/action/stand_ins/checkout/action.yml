name: Stand-in for actions/checkout
description: Fetches from the repository in ORIGIN. Without kept credentials, that is then out of reach.
inputs:
  repository: {description: "Another one, which lies beside ORIGIN under its name."}
  token: {description: It is not used.}
  path: {description: The folder to check out into., default: .}
  ref: {description: A branch under refs/heads/.}
  fetch-depth: {description: 0 is every branch., default: "1"}
  persist-credentials: {description: Whether later steps can reach it., default: "true"}
outputs:
  commit: {description: The commit., value: "${{ steps.fetch.outputs.commit }}"}
runs:
  using: composite
  steps:
    - id: fetch
      shell: bash
      env:
        REF: ${{ inputs.ref || github.sha }}
        DEPTH: ${{ inputs.fetch-depth }}
        PERSIST: ${{ inputs.persist-credentials }}
        OTHER: ${{ inputs.repository }}
        FOLDER: ${{ inputs.path }}
      run: |
        [ -z "$OTHER" ] || ORIGIN="$(dirname "$ORIGIN")/${OTHER#*/}"
        mkdir -p "$FOLDER" && cd "$FOLDER"
        git init -q
        git remote add origin "file://$ORIGIN"
        if [ "$DEPTH" = 0 ]; then git fetch -q origin; fi
        git fetch -q $([ "$DEPTH" = 0 ] || echo "--depth=$DEPTH") -- origin "$REF"
        git checkout -q --detach FETCH_HEAD
        [ "$PERSIST" = true ] || git remote set-url origin "file://$RUNNER_TEMP/out-of-reach"
        echo "commit=$(git rev-parse HEAD)" >>"$GITHUB_OUTPUT"
        # On GitHub each job has a machine of its own, with nothing that another job installed.
        echo "npm_config_prefix=$RUNNER_TEMP/npm" >>"$GITHUB_ENV"
        echo "$RUNNER_TEMP/npm/bin" >>"$GITHUB_PATH"
