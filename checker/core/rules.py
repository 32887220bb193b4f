"""What each rule and each notice means, for `checker explain`, the reports and waivers."""

from typing import NamedTuple


class RuleInfo(NamedTuple):
    summary: str
    why: str
    fix: str
    waivable: bool = False
    tags: tuple[str, ...] = ()
    """The OWASP and MITRE ATLAS identifiers of the risk."""


_WAIVE = 'Or accept it for a time: `checker record --why "..." --grant --waive`.'

POLICY_RULE = "policy-violation"

RULES = {
    POLICY_RULE: RuleInfo(
        "A server or a permission breaks the organisation's policy.",
        "No record, grant or waiver excuses this. Only the policy's own `exceptions` do.",
        "Make the edit that the finding shows, or ask the policy's owner for an exception.",
        tags=("MCP02", "ASI03", "ASI04"),
    ),
    "unrecorded-change": RuleInfo(
        "A tool, an allowlist or a setting changed, and no record covers the change.",
        "These decide what the model reads and what a host runs, so each change needs a review.",
        'Review the change, then run `checker record --why "..."` and commit .checker/.',
        tags=("MCP03", "ASI02", "ASI04", "AML.T0109", "AML.T0110"),
    ),
    "stale-baseline": RuleInfo(
        "The baseline is missing, damaged or out of date.",
        "The next pull request is compared with the baseline, so it has to be accurate.",
        'Run `checker record --why "..."` to write the baseline again.',
        tags=("MCP03", "AML.T0109"),
    ),
    "ledger-rewritten": RuleInfo(
        "A record that exists at the base commit was edited or deleted.",
        "Records show who declared each change. To correct one, add a new record.",
        'Run `checker record --why "..."` with the same --base to restore the record.',
        tags=("MCP03",),
    ),
    "ungranted-widening": RuleInfo(
        "A change allows more or checks less, and its record was not made with --grant.",
        "A new permission or a weaker check should be a decision that someone made on purpose.",
        'If you intend it, run `checker record --grant --why "..."`. Otherwise undo the change.',
        tags=("MCP02", "ASI03"),
    ),
    "unlisted-file": RuleInfo(
        "A file has MCP servers or permissions, and checker.yaml neither reads nor excludes it.",
        "An agent acts on this file, so a change to it can open a tool with no review.",
        "Run the `checker record` that the finding shows. It adds the file to `import`.",
        tags=("MCP02", "ASI03"),
    ),
    "open-allowlist": RuleInfo(
        "An allowlist uses a pattern, so it also allows tools that a server adds later.",
        "A server names its own tools, so it can get a new one allowed by fitting the pattern.",
        "List the tools by name; the finding shows the list. " + _WAIVE,
        waivable=True,
        tags=("MCP02", "ASI03"),
    ),
    "duplicate-name": RuleInfo(
        "A server lists a name twice, or two names that differ only in case or separators.",
        "Hosts confuse such names, so allowing one of them can also allow the other.",
        "Rename or remove one of them on the server. " + _WAIVE,
        waivable=True,
        tags=("MCP03", "AML.T0110"),
    ),
    "untested-task": RuleInfo(
        "None of the hosts in checker.yaml runs this task.",
        "Unless a host runs the task, nothing tests that its allowlist is enforced.",
        "Add the task to a host's `tasks`, or remove the task. " + _WAIVE,
        waivable=True,
        tags=("MCP07",),
    ),
    "expired-waiver": RuleInfo(
        "A waiver's `until` date has passed.",
        "A waiver accepts a risk for a limited time. After that, someone has to decide again.",
        'Close what it covered, or renew it with `checker record --why "..." --grant --renew`.',
    ),
}

CASE_TAGS = ("MCP07", "AML.T0053")
"""The OWASP and MITRE ATLAS identifiers for any failed case."""

NOTICES = {
    "unused-waiver": "A waiver matched no finding and no failed case in this run. Remove it.",
    "expiring-waiver": "A waiver ends within 14 days. Remove it, or set a new date.",
    "unmatched-rule": "An allow or deny rule matches no tool. Check its spelling, or remove it.",
    "unmatched-path": "A `watch` or `triggers` entry matches no file. Correct it, or remove it.",
    "leftover-entry": "checker.yaml names something that is gone. `checker record` removes it.",
    "ignored-rule": "A rule has no effect: the host ignores it, or its keyword limits nothing.",
    "not-covered": "A host's file has an entry that the checker does not read or start.",
    "not-understood": "A file is in a form that the checker cannot read. It is tracked by digest.",
    "untracked-program": "A hook runs a program whose code was not found. Add it to `watch`.",
    "unpinned-server": "A server's command runs whichever version is newest. Pin the version.",
    "literal-secret": "A file seems to contain a secret. Move it to an environment variable.",
    "newer-protocol": "A server supports a newer version of MCP. Set `protocol` to use it.",
    "differing-server": "Two hosts' files use the same name for different servers. Both are read.",
    "stdout-noise": "A server printed a line on stdout that is not MCP. The line was skipped.",
    "listing-quirk": "A server listed its catalogue in an unusual way, but all of it was read.",
    "reads-allowed": "A host lets the model read resources or prompts. `tools_only` forbids that.",
    "substituted-call": "A host ran an allowed tool in place of the one that was proposed.",
    "allowed-not-run": "A task allows a tool, but the host does not run it.",
    "host-not-tested": "No case ran on a host, because its task allows no tool or forbids none.",
    "older-baseline": "This release reads more than the one that wrote the baseline. Record it.",
    "unstaged-file": "A record or baseline file is not staged, or git ignores it. Add it to git.",
}
