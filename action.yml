name: MCP boundary checker
description: >-
  Checks that changes to MCP tools and allowlists are recorded, and that your agent still refuses
  what is not allowed.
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
  exit-code:
    description: 0 for a pass, 1 for a failure, 2 for an error, 3 for an inconclusive run.
  complete:
    description: "`true` if all that applies was checked, with nothing left out or inconclusive."
  changes:
    description: How many items differ from the base.
  unrecorded:
    description: How many of those changes no record covers.
  findings:
    description: How many findings fail the check. Notices and waived findings do not count.
  cases-passed:
    description: How many cases passed.
  cases-failed:
    description: How many cases failed.
  cases-inconclusive:
    description: How many cases were inconclusive.
  cases-waived:
    description: How many cases failed but are covered by a waiver.
  cases-skipped:
    description: How many cases were skipped.
  servers:
    description: The name of every server in the config, as a JSON list for a job matrix.
  hosts:
    description: The name of every host in the config, as a JSON list for a job matrix.
  planned-servers:
    description: In the mode `plan`, the servers to be contacted, as a JSON list. Empty if not known.
  planned-hosts:
    description: In the mode `plan`, the hosts that may be run, as a JSON list. Empty if not known.
  json:
    description: The JSON report's path from the workspace, if one was written.
  junit:
    description: The JUnit report's path from the workspace, if one was written.
  sarif:
    description: The SARIF report's path from the workspace, if one was written.
  markdown:
    description: The Markdown report's path from the workspace, if one was written.
  html:
    description: The HTML report's path from the workspace, if one was written.
  evidence:
    description: The evidence folder's path from the workspace, if one was written.

runs:
  using: docker
  image: Dockerfile
  args: [action]
