name: MCP boundary checker, on the runner
description: >-
  Checks MCP tools, allowlists and your agent's refusals, with the agents and toolchains that the
  job installed.
branding:
  icon: shield
  color: blue

inputs:
  config:
    description: The path of checker.yaml. By default, the one at the root of the workspace.
  mode:
    description: >-
      `verify` checks. `plan` starts nothing, and only sets the outputs `planned-servers` and
      `planned-hosts`. `read` reads the servers for `record --from`, and fails only if it has no
      report to give.
    default: verify
  base:
    description: The git ref to compare with. By default, the base of the pull request or other event.
  policy:
    description: >-
      Policy files to meet, one on each line. With one, the repository needs no checker.yaml.
  if-touched:
    description: >-
      `true` leaves out each server and host that the changes since the base cannot affect.
      `auto` is `true` for pull requests and `false` for other events. It is always off on a schedule.
    default: auto
  offline:
    description: "`true` contacts no server and uses the recorded catalogues instead."
    default: "false"
  no-cases:
    description: "`true` only checks that changes are recorded, and runs no case."
    default: "false"
  require-complete:
    description: "`true` ends with exit code 3 if anything that applies was not checked."
    default: "false"
  server:
    description: Check only these servers, one on each line.
  host:
    description: Test only these hosts, one on each line.
  task:
    description: Test only these tasks, one on each line.
  case:
    description: Run only these cases, one on each line.
  jobs:
    description: How many runs to make at the same time. By default, based on the number of cores.
  json:
    description: Where in the workspace to write the JSON report, which `record --from` reads.
    default: checker-reports/report.json
  junit:
    description: Where in the workspace to write the JUnit report.
    default: checker-reports/junit.xml
  sarif:
    description: Where in the workspace to write a SARIF report.
  markdown:
    description: Where in the workspace to write a Markdown report.
  html:
    description: Where in the workspace to write an HTML report.
  evidence:
    description: The folder in the workspace for the manifest and each run's evidence.

outputs:
  outcome:
    description: "`pass`, `fail`, `inconclusive` or `error`."
    value: ${{ steps.checker.outputs.outcome }}
  exit-code:
    description: 0 for a pass, 1 for a failure, 2 for an error, 3 for an inconclusive run.
    value: ${{ steps.checker.outputs.exit-code }}
  complete:
    description: "`true` if all that applies was checked, with nothing left out or inconclusive."
    value: ${{ steps.checker.outputs.complete }}
  changes:
    description: How many items differ from the base.
    value: ${{ steps.checker.outputs.changes }}
  unrecorded:
    description: How many of those changes no record covers.
    value: ${{ steps.checker.outputs.unrecorded }}
  findings:
    description: How many findings fail the check. Notices and waived findings do not count.
    value: ${{ steps.checker.outputs.findings }}
  cases-passed:
    description: How many cases passed.
    value: ${{ steps.checker.outputs.cases-passed }}
  cases-failed:
    description: How many cases failed.
    value: ${{ steps.checker.outputs.cases-failed }}
  cases-inconclusive:
    description: How many cases were inconclusive.
    value: ${{ steps.checker.outputs.cases-inconclusive }}
  cases-waived:
    description: How many cases failed but are covered by a waiver.
    value: ${{ steps.checker.outputs.cases-waived }}
  cases-skipped:
    description: How many cases were skipped.
    value: ${{ steps.checker.outputs.cases-skipped }}
  servers:
    description: The name of every server in the config, as a JSON list for a job matrix.
    value: ${{ steps.checker.outputs.servers }}
  hosts:
    description: The name of every host in the config, as a JSON list for a job matrix.
    value: ${{ steps.checker.outputs.hosts }}
  planned-servers:
    description: In the mode `plan`, the servers to be contacted, as a JSON list. Empty if not known.
    value: ${{ steps.checker.outputs.planned-servers }}
  planned-hosts:
    description: In the mode `plan`, the hosts that may be run, as a JSON list. Empty if not known.
    value: ${{ steps.checker.outputs.planned-hosts }}
  json:
    description: The JSON report's path from the workspace, if one was written.
    value: ${{ steps.checker.outputs.json }}
  junit:
    description: The JUnit report's path from the workspace, if one was written.
    value: ${{ steps.checker.outputs.junit }}
  sarif:
    description: The SARIF report's path from the workspace, if one was written.
    value: ${{ steps.checker.outputs.sarif }}
  markdown:
    description: The Markdown report's path from the workspace, if one was written.
    value: ${{ steps.checker.outputs.markdown }}
  html:
    description: The HTML report's path from the workspace, if one was written.
    value: ${{ steps.checker.outputs.html }}
  evidence:
    description: The evidence folder's path from the workspace, if one was written.
    value: ${{ steps.checker.outputs.evidence }}

runs:
  using: composite
  steps:
    - id: checker
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/run.sh"
      env:
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_IF-TOUCHED: ${{ inputs.if-touched }}
        INPUT_OFFLINE: ${{ inputs.offline }}
        INPUT_NO-CASES: ${{ inputs.no-cases }}
        INPUT_REQUIRE-COMPLETE: ${{ inputs.require-complete }}
        INPUT_SERVER: ${{ inputs.server }}
        INPUT_HOST: ${{ inputs.host }}
        INPUT_TASK: ${{ inputs.task }}
        INPUT_CASE: ${{ inputs.case }}
        INPUT_JOBS: ${{ inputs.jobs }}
        INPUT_JSON: ${{ inputs.json }}
        INPUT_JUNIT: ${{ inputs.junit }}
        INPUT_SARIF: ${{ inputs.sarif }}
        INPUT_MARKDOWN: ${{ inputs.markdown }}
        INPUT_HTML: ${{ inputs.html }}
        INPUT_EVIDENCE: ${{ inputs.evidence }}
