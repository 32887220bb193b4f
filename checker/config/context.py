"""The state of one load: the YAML document, and the files, notices and secrets found so far."""

import contextlib
import os
import posixpath
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path, PureWindowsPath

from checker.config.concealment import CONCEALED_KEYS, concealed
from checker.config.secrets import MASK, can_be_told_from_text, mask, secret_paths, secrets_in
from checker.core.errors import Place, UnavailableError, UsageError
from checker.core.findings import Finding, notice
from checker.core.jsonvalue import Json, JsonObject, JsonPath, dotted
from checker.core.text import nearest
from checker.formats.yamlfile import YamlDocument
from checker.system.files import require_inside
from checker.system.git.repository import Repository
from checker.system.paths import relative_path


def repository_root(folder: Path) -> Path | None:
    return next((one for one in (folder, *folder.parents) if os.path.lexists(one / ".git")), None)


class Context:
    def __init__(
        self, path: Path, document: YamlDocument, edited: Mapping[Path, str] | None = None
    ) -> None:
        self.folder = path.parent
        self.root = repository_root(self.folder)
        self.document = document
        self.edited = edited or {}
        self.sources: dict[Path, None] = {}
        self.notices: dict[Finding, None] = {}
        self.secrets: dict[str, str] = {}
        self.repository = Repository(self.root) if self.root else None
        """Git lists its index once for each `Repository`, so a caller may put its own here."""
        self._note(path, path)

    def error(self, at: JsonPath, message: str, fix: str) -> UsageError:
        return UsageError(message, place=self.document.place(at), fix=fix)

    def notice(self, rule: str, message: str, place: Place, fix: str = "") -> None:
        self.notices[notice(rule, message, place, fix)] = None

    def require_known(self, at: JsonPath, noun: str, name: str, known: Collection[str]) -> None:
        if name not in known:
            fix = nearest(name, known) + ("" if at[-1] == "rule" else f" {self.if_deleted(at)}")
            raise self.error(at, f"there is no {noun} `{name}`", fix)

    def if_deleted(self, at: JsonPath) -> str:
        """Say what to do about an entry for something that is gone."""
        entry = "this waiver" if at[0] == "waivers" else "this entry"
        return (
            f"If it was deleted on purpose, remove {entry} from {Path(self.document.file).name}, "
            "then run `checker record`."
        )

    def path(self, written: str) -> Path:
        """Resolve a path from the config against its folder. Backslashes are separators too."""
        return Path(os.path.normpath(self.folder / written.replace("\\", "/")))

    def relative(self, path: Path) -> str:
        return relative_path(path, self.folder)

    def is_repo_path(self, written: str) -> bool:
        """Return whether git tracks this file or folder, given by its path from the config.

        The disk is not asked, since the answer must be the same in every clone.
        """
        if self.root is None or posixpath.isabs(written) or PureWindowsPath(written).is_absolute():
            return False
        return relative_path(self.path(written), self.root) in self._tracked

    @cached_property
    def _tracked(self) -> set[str]:
        """The files in git's index, and the folders that they are in."""
        try:
            lines = self.repository.index_lines if self.repository else []
        except UnavailableError:
            lines = []
        tracked: set[str] = set()
        for line in lines:
            name = line.partition("\t")[2]
            while name and name not in tracked:
                tracked.add(name)
                name = name.rpartition("/")[0]
        return tracked

    def note_source(self, path: Path) -> None:
        """Note a file that the result depends on, and also its target if it is a link."""
        self._note(path, self.on_disk(path))

    def _note(self, path: Path, on_disk: Path) -> None:
        self.sources[path] = None
        real = Path(os.path.realpath(on_disk))
        top = self.root or self.folder
        if real.is_relative_to(real_top := os.path.realpath(top)):
            self.sources[top / real.relative_to(real_top)] = None

    def source(self, path: Path) -> Path:
        """Note a file, require it to be inside the repository, and return where to read it."""
        on_disk = self.on_disk(path)
        if self.root:
            require_inside(on_disk, self.root)
        self._note(path, on_disk)
        return on_disk

    def on_disk(self, path: Path) -> Path:
        """Follow the symbolic links that git has checked out as plain files."""
        if self.repository:
            with contextlib.suppress(UnavailableError):
                return self.repository.on_disk(path)
        return path

    def existing_file(self, at: JsonPath, written: str) -> Path:
        path = self.source(self.path(written))
        if not os.path.isfile(path):  # noqa: PTH113  (Path.is_file raises on a name too long)
            message = f"`{dotted(at)}` names {written}, which is not a file"
            fix = f"Fix the path, which is relative to this file. {self.if_deleted(at)}"
            raise self.error(at, message, fix)
        return path

    def concealed(self, entry: JsonObject, owner: str, place: Place) -> JsonObject:
        """Return a server's or host's entry as it may be stored, with a notice of any secret."""
        unmasked = {key: entry[key] for key in CONCEALED_KEYS if key in entry}
        return concealed(self.masked(entry, owner, place) | unmasked, self.is_repo_path)

    def masked(self, value: Json, owner: str, place: Place) -> Json:
        """Return `value` with its secrets masked, and give a notice if it had any."""
        found: list[str] = []
        masked = mask(value, found)
        if found and (paths := secret_paths(value)):
            where = ", ".join(f"`{dotted(at)}`" for at in paths if at)
            where = f" at {where}" if where else ""  # The value may be one text, with no key.
            message = f"{owner} seems to contain a secret{where}, which is masked in every output"
            fix = "Replace it with a variable, and revoke it if it was ever committed."
            self.notice("literal-secret", message, place, fix)
        shown = repr(masked) if found else ""
        for secret in found:
            self._hide_in_output(secret, MASK, shown)
        return masked

    def note_variables(self, used: Mapping[str, str], expanded: Mapping[str, Json]) -> None:
        """Hide each variable's value that looks secret by its name, its shape or its use."""
        placed: list[str] = []
        if used:
            mask(dict(expanded), placed)
        for name, value in used.items():
            whole = [value] if any(value in secret for secret in placed) else []
            for secret in whole + secrets_in(value, name):
                self._hide_in_output(secret, f"${{{name}}}" if secret == value else MASK)

    def _hide_in_output(self, secret: str, replacement: str, shown: str = "") -> None:
        if can_be_told_from_text(secret, shown):
            self.secrets.setdefault(secret, replacement)
