"""The fenced examples of the README and the docs."""

import re
from dataclasses import dataclass
from textwrap import dedent

from tests.support.needs import ROOT

PAGES = [
    ROOT / "README.md",
    *sorted((ROOT / "docs").rglob("*.md")),
    *sorted((ROOT / "examples").rglob("*.md")),
]
_FENCE = re.compile(r"(?ms)^( *)(`{3,}|~{3,})(\w*)(?: title=(\S+))?[^\n]*\n(.*?)^\1\2$")
_TIME = re.compile(r"(\d{4}-\d\d-\d\dT)?\d\d:\d\d:\d\dZ")
_ID = re.compile(r"(?<=-)[0-9a-f]{10,}|(?<=record )\d+")


@dataclass(frozen=True)
class Command:
    line: str
    shown: str | None
    """Its output, in a `console` block. An `sh` block shows none."""


@dataclass(frozen=True)
class Example:
    page: str
    line: int
    language: str
    title: str | None
    """The name of the file that it is."""
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"

    @property
    def commands(self):
        text = self.text.replace("\\\n", "")
        if self.language == "sh":
            return [Command(line, None) for line in text.splitlines()]
        if self.language == "console":
            return [Command(*part.split("\n", 1)) for part in re.split(r"(?m)^\$ ", text)[1:]]
        return []


def _examples_in(path):
    page, text = path.relative_to(ROOT).as_posix(), path.read_text(encoding="utf-8")
    for match in _FENCE.finditer(text):
        line = text.count("\n", 0, match.start()) + 1
        yield Example(page, line, match[3], match[4], dedent(match[5]))


EXAMPLES = [example for path in PAGES for example in _examples_in(path)]


def examples_on(page):
    return [example for example in EXAMPLES if example.page == page]


def example_with(page, words):
    """The one example of this page that has these words."""
    found = [example for example in examples_on(page) if words in example.text]
    assert len(found) == 1, f"{page} has {len(found)} examples with: {words}"
    return found[0]


def is_as_shown(output, shown):
    """Times, ids and spacing may differ, and … stands for any text."""

    def plain(text):
        return "".join(_ID.sub("ID", _TIME.sub("TIME", text)).split())

    return bool(re.fullmatch(".*".join(map(re.escape, plain(shown).split("…"))), plain(output)))
