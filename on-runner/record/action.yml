name: MCP boundary checker, record
description: >-
  Records a report of the checker on a branch and pushes the commit. Runs none of the branch's code.

inputs:
  config:
    description: The path of checker.yaml. By default, the one at the root of the workspace.
  branch:
    description: The branch to record on. For the default branch, a new branch is pushed.
    required: true
  commit:
    description: The commit that the report was made on. The branch must still be at it.
    required: true
  report:
    description: The JSON report that the checker wrote with the mode `read`.
    required: true
  reason:
    description: The reason for the changes.
    required: true
  grant:
    description: "`true` also accepts changes that allow more or check less."
    default: "false"
  default-branch:
    description: The branch that pull requests are merged into.
    default: ${{ github.event.repository.default_branch }}

outputs:
  branch:
    description: The branch that was pushed, if there was something to record.
    value: ${{ steps.checker.outputs.branch }}
  commit:
    description: The commit that was pushed, if there was something to record.
    value: ${{ steps.checker.outputs.commit }}

runs:
  using: composite
  steps:
    - id: checker
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/../run.sh" record
      env:
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_BRANCH: ${{ inputs.branch }}
        INPUT_COMMIT: ${{ inputs.commit }}
        INPUT_REPORT: ${{ inputs.report }}
        INPUT_REASON: ${{ inputs.reason }}
        INPUT_GRANT: ${{ inputs.grant }}
        INPUT_DEFAULT-BRANCH: ${{ inputs.default-branch }}
