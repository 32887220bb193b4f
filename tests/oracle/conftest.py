from collections import Counter, defaultdict
from itertools import count

import pytest

from tests.oracle.harness import Trial
from tests.oracle.server import LoggingServers
from tests.support import Repo


@pytest.fixture
def trial_of(tmp_path, tmp_path_factory):
    """A function that writes an agent's settings for a seed into a new repository."""
    # Copilot CLI unpacks itself into the cache, which takes longer than a run.
    cache, numbers = tmp_path_factory.getbasetemp() / "cache", count()
    with LoggingServers() as servers:
        yield lambda agent, seed: Trial(
            agent, seed, Repo.create(tmp_path / str(next(numbers)) / "repo"), servers, cache
        )


def pytest_terminal_summary(terminalreporter):
    """Print the sums of the counts that the tests recorded, in a column for each agent."""
    tables = defaultdict(lambda: defaultdict(Counter))
    for report in (*terminalreporter.getreports("passed"), *terminalreporter.getreports("failed")):
        for name, value in report.user_properties:
            if name == "oracle":
                title, agent, counts = value
                tables[title][agent].update(counts)
    for title, by_agent in tables.items():
        terminalreporter.section(title)
        agents = sorted(by_agent)
        terminalreporter.line(" " * 32 + "".join(f"{agent:>13}" for agent in agents))
        for row in dict.fromkeys(row for counts in by_agent.values() for row in counts):
            cells = "".join(f"{by_agent[agent][row]:>13}" for agent in agents)
            terminalreporter.line(f"{row:32}{cells}")
