"""Read opencode's agents in Markdown, and merge a project's files as opencode does."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce

from checker.agents.common.composite import CompositeFile, Part
from checker.agents.common.files import HostFile
from checker.agents.opencode.files import OpencodeFile
from checker.core.errors import Place
from checker.core.jsonvalue import Json, JsonObject, JsonPath
from checker.formats.source import Source
from checker.policy.rules import Rule


class OpencodeAgent(CompositeFile):
    """Its front matter is the agent's entry in `opencode.json`, under the name of the file."""

    host = "opencode"

    def read_parts(self) -> Iterator[Part]:
        yield self.part(OpencodeFile, self._permissions())

    def rules_by_agent(self, servers: Sequence[str]) -> Iterator[Iterable[Rule]]:
        """What the agent does not mention is up to the project's `opencode.json`."""
        file = OpencodeFile(self.context, self.source.view(self._permissions(), ()))
        yield file.written_rules((), servers)

    def as_config(self) -> Source:
        value = {"agent": {self.source.path.stem: self._permissions()}}
        return self.source.derived(value, lambda at: self.source.place(at[2:]))

    def _permissions(self) -> JsonObject:
        return {
            key: one for key, one in self.source.value.items() if key in ("permission", "tools")
        }


def merged(files: Sequence[HostFile]) -> list[HostFile]:
    """Replace the opencode files of each project by one file, at the place of the first."""
    groups: dict[object, list[HostFile]] = {}
    for file in files:
        is_ours = isinstance(file, OpencodeFile | OpencodeAgent)
        groups.setdefault(file.project if is_ours else file, []).append(file)
    return [_one_file(group) if len(group) > 1 else group[0] for group in groups.values()]


def _one_file(files: list[HostFile]) -> HostFile:
    """opencode loads the project's top, then `.opencode/`, then the agents. The later one wins."""
    files = sorted(files, key=lambda file: (len(file.source.path.parts), file.name))
    sources = [one.as_config() if isinstance(one, OpencodeAgent) else one.source for one in files]

    def place(at: JsonPath) -> Place:
        return next((one for one in sources[::-1] if one.at(at) is not None), sources[0]).place(at)

    value = reduce(_merge, (source.value for source in sources))
    file = OpencodeFile(files[0].context, sources[0].derived(value, place))
    file.project = files[0].project
    return file


def _merge(earlier: Json, later: Json) -> Json:
    """A key keeps its first position, which matters because the last match decides."""
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    return earlier | {key: _merge(earlier.get(key), value) for key, value in later.items()}
