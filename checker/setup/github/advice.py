"""What `init` says about the servers and hosts that a runner may not be able to start."""

import shlex
from collections.abc import Iterator, Mapping

from checker.config.model import Config
from checker.core.text import count, first_few
from checker.setup.github.obstacles import Obstacle
from checker.store.location import CONFIG_NAME
from checker.system.files import place_of

_MAY_NOT_START = "A clean clone on GitHub's runner may not be able to read"


def marked(obstacles: Mapping[str, list[Obstacle]]) -> Iterator[str]:
    """Name the servers that `init` has marked in a new config."""
    if obstacles:
        yield (
            f"{_MAY_NOT_START} {count(len(obstacles), 'server')}. Each is marked under "
            "`servers`, so that it is then listed as not checked:"
        )
        yield from _obstacles(obstacles)


def not_marked(config: Config, obstacles: Mapping[str, list[Obstacle]]) -> Iterator[str]:
    """Name the servers of an existing config that would make the check inconclusive on a runner."""
    names = [name for name in obstacles if config.servers[name].discover == "always"]
    if names:
        yield f"{_MAY_NOT_START} {count(len(names), 'server')}:"
        yield from _obstacles({name: obstacles[name] for name in names})
        shown = place_of(config.path).file
        flags = ["--config", shown] if shown != CONFIG_NAME else []
        flags += (word for name in names for word in ("--unread", name))
        yield "To keep the check from being inconclusive where one cannot start, run:"
        yield f'  checker record --why "CI cannot always start it" --grant {shlex.join(flags)}'


def hosts_on_the_runner(obstacles: Mapping[str, list[Obstacle]]) -> Iterator[str]:
    if obstacles:
        yield "Before you require the check, give the runner what these hosts or their hooks need:"
        yield from _obstacles(obstacles)


def _obstacles(obstacles: Mapping[str, list[Obstacle]]) -> Iterator[str]:
    names: dict[Obstacle, list[str]] = {}
    for name, each in obstacles.items():
        for obstacle in each:
            names.setdefault(obstacle, []).append(name)
    for (cause, fix), some in names.items():
        yield f"  {first_few(some)}: it {cause}. {fix}"
