"""Joins a survey to the policy check, which is loaded only if there is a policy."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from checker.config.model import Config
from checker.core.report import Report
from checker.core.rules import POLICY_RULE
from checker.survey.gather import Survey

if TYPE_CHECKING:
    from checker.control.policy.check import PolicyCheck
    from checker.control.policy.known_tools import KnownTools
    from checker.control.policy.model import Policy


def read_policies(paths: Sequence[Path]) -> "list[Policy]":
    """Read the policy files. Raises `UsageError` for one that is missing or wrong."""
    if not paths:
        return []
    from checker.control.policy.loading import read_policy

    return [read_policy(path) for path in paths]


def policy_check(
    config: Config,
    given: "Sequence[Policy]",
    config_flag: str | None = None,
    name: Callable[[], str] | None = None,
) -> "PolicyCheck | None":
    """Return the check of the given policies and the config's own, or None if there are none."""
    if not (given or config.policy):
        return None
    from checker.control.policy.check import PolicyCheck

    return PolicyCheck(config, given, config_flag, name)


def known_tools(survey: Survey) -> "KnownTools":
    from checker.control.policy.known_tools import KnownTools

    read = {name: one.catalogue for name, one in survey.listings.items() if one.catalogue}
    return KnownTools(survey.config, survey.history, read, survey.checkout.history)


def with_policy(report: Report, check: "PolicyCheck", survey: Survey) -> Report:
    """Add the policy's findings. They come first, since no record clears them."""
    verdict = check.verdict(known_tools(survey))
    forbidden = {name for name, server in survey.config.servers.items() if server.is_forbidden}
    problems = (
        replace(problem, fix="Meet the policy first.")
        if problem.part == "server" and problem.name in forbidden
        else problem
        for problem in report.problems
    )
    return replace(
        report,
        policies=tuple(policy.name for policy in check.policies),
        rules=(POLICY_RULE, *report.rules),
        findings=(*verdict.findings, *report.findings),
        problems=tuple(problems),
        left_out=(*report.left_out, *verdict.left_out),
    )
