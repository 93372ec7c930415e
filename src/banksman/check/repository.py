"""A repository's AI set-up: every host's files, found and read once."""

import os
import posixpath
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from banksman.check.credentials import literals_in
from banksman.check.documents import Document, parse_front_matter, parse_json
from banksman.check.findings import Severity
from banksman.check.git import fields, git
from banksman.check.hosts import candidates, host_of, prose_kind
from banksman.check.owners import OWNERS_FILES, Owners
from banksman.check.prose import Prose
from banksman.check.servers import HostConfig, parse_host_config
from banksman.check.settings import Settings
from banksman.errors import InputError
from banksman.files import read_text

_NOT_OURS = {".git", ".hg", "node_modules", ".venv", "venv", ".tox", "site-packages", "__pycache__"}


@dataclass(frozen=True)
class Unreadable:
    file: str
    error: InputError
    severity: Severity = "error"


class Repository:
    """Paths are relative to the root, with forward slashes."""

    def __init__(self, root: Path, settings: Settings) -> None:
        self.root = root
        self.settings = settings
        self.paths = _list_files(root)
        self.texts: dict[str, str] = {}
        self.files: list[str] = []
        self.configs: list[HostConfig] = []
        self.prose: list[Prose] = []
        self.unreadable: list[Unreadable] = []
        for path in candidates(self.paths):
            if (host_of(path) or prose_kind(path)) and self._is_ours(path):
                self.files.append(path)
                try:
                    self._load(path)
                except InputError as error:
                    self.unreadable.append(Unreadable(path, error))
        self._documents = [Document(path, None, text) for path, text in self.texts.items()]
        parsed = {config.document.file: config.document for config in self.configs}
        self.credentials = [
            literal
            for document in self._documents
            for literal in literals_in(parsed.get(document.file, document))
        ]
        self.owners = self._read_owners()

    def subjects(self) -> list[object]:
        return [self, *self.configs, *self._documents, *self.unreadable]

    def read(self, path: str) -> str:
        """Never through a link that leaves the repository: findings quote what they read."""
        if path not in self.texts:
            target = Path(os.path.realpath(self.root / path))
            if not target.is_relative_to(self.root.resolve()):
                raise InputError("This is a link to a file outside the repository.")
            if not target.is_file():
                raise InputError("This is a broken link, or not an ordinary file.")
            self.texts[path] = read_text(target)
        return self.texts[path]

    def readable(self, *names: str) -> Iterator[tuple[str, str]]:
        """The path and text of the files with these names that can be read."""
        for path in self.paths:
            if path.endswith(names) and posixpath.basename(path) in names:
                try:
                    yield path, self.read(path)
                except InputError:
                    continue

    @cached_property
    def npm_packages(self) -> list[Document]:
        packages = []
        for path, text in self.readable("package.json"):
            try:
                packages.append(parse_json(path, text))
            except InputError:
                continue
        return packages

    def tracked_by_git(self, paths: Collection[str]) -> list[str]:
        if not paths:
            return []
        return fields(git(self.root, "--literal-pathspecs", "ls-files", "-z", "--", *paths))

    def ignored_by_git(self, paths: Collection[str]) -> set[str]:
        if not paths:
            return set()
        listing = os.fsencode("\0".join(paths))
        return set(fields(git(self.root, "check-ignore", "-z", "--stdin", stdin=listing)))

    def _is_ours(self, path: str) -> bool:
        return (
            os.path.lexists(self.root / path)  # git also lists what was deleted but not yet staged
            and _NOT_OURS.isdisjoint(path.split("/"))
            and not self.settings.excludes(path)
        )

    def _load(self, path: str) -> None:
        text = self.read(path)
        config = None
        if host := host_of(path):
            config = parse_host_config(path, text, host)
            self.configs.append(config)
        if kind := prose_kind(path):
            document = config.document if config else parse_front_matter(path, text)
            self.prose.append(Prose(kind, document))

    def _read_owners(self) -> Owners | None:
        """The first CODEOWNERS file here, or else that of the enclosing repository."""
        path = next((path for path in OWNERS_FILES if (self.root / path).is_file()), None)
        try:
            if path:
                return Owners(path, self.read(path))
            prefix = os.fsdecode(git(self.root, "rev-parse", "--show-prefix") or b"").strip()
            for name in OWNERS_FILES if prefix else ():
                path = "../" * prefix.count("/") + name
                if (self.root / path).is_file():
                    return Owners(path, read_text(self.root / path), prefix)
        except InputError as error:
            self.unreadable.append(Unreadable(str(path), error))
        return None


def _list_files(root: Path) -> list[str]:
    """What git tracks or would track. Outside git, everything but installed packages."""
    listing = git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if listing:
        return sorted(set(fields(listing)))
    paths: list[str] = []
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in _NOT_OURS]
        prefix = f"{Path(folder).relative_to(root).as_posix()}/".removeprefix("./")
        paths.extend(prefix + name for name in names)
    return sorted(paths)
