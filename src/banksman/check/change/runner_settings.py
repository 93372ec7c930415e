"""The settings of pytest and Jest that choose which tests run."""

import posixpath
import re
from collections.abc import Iterator

from banksman.check.change.commands import Command, selection

_NAMES = "addopts|testpaths|testPathIgnorePatterns|collect_ignore(?:_glob)?|norecursedirs"
_SETTING = re.compile(
    rf"(?m)^[ \t]*[\"']?({_NAMES})[\"']?[ \t]*[=:][ \t]*(\[[^\]]*\]|.*(?:\n[ \t]+\S.*)*)"
)


def configured_selection(path: str, text: str) -> Command | None:
    """What a runner's own settings select, as though it were a command."""
    if not path.endswith((".toml", ".ini", ".cfg", ".py", ".json")) and ".config." not in path:
        return None
    filters: set[str] = set()
    paths: list[str] = []
    settings = list(_settings(text))
    for name, value, _ in settings:
        if name == "addopts":
            filters |= selection(" ".join(_items(value)))[0]
        elif name == "testpaths":
            paths += [posixpath.normpath(word) for item in _items(value) for word in item.split()]
        else:
            left_out = [word for item in _items(value) for word in item.split()]
            filters |= {
                f"`{name}` has `{word}`" for word in left_out if re.search("test|spec", word)
            }
    line = settings[0][2] if settings else 1
    return Command("settings", frozenset(filters), tuple(paths), "the runner's settings", line)


def _settings(text: str) -> Iterator[tuple[str, str, int]]:
    for match in _SETTING.finditer(text):
        yield match[1], match[2].strip(), text.count("\n", 0, match.start(1)) + 1


def _items(value: str) -> list[str]:
    """The strings of a TOML, JSON or Python value, or else an INI file's bare text."""
    if value.startswith(("[", '"', "'")):
        strings = re.findall(r'"((?:[^"\\]|\\.)*)"|\'([^\']*)\'', value)
        items = [double or single for double, single in strings]
        return [f"'{item}'" if " " in item and value[0] == "[" else item for item in items]
    return [value]
