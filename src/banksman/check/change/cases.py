"""A test, reduced to what shows whether it got weaker. Python and JavaScript share this shape."""

import re
from dataclasses import dataclass, field
from enum import IntEnum

from banksman.check.findings import Place

PYTHON = (".py",)
JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_TEST_FILE = re.compile(
    r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests?)\.py$"
    r"|(?:[._-](?:test|spec|cy)|(?:^|/)(?:__tests__|tests?|spec)/.*|(?:^|/)test)\.[cm]?[jt]sx?$"
)
_HELPER_FILE = re.compile(
    r"(?:^|/)(?:conftest|tests?/(?:.*/)?\w*(?:helper|util|assert|check)\w*)\.py$"
)
_CHECKS = re.compile(r"(?i)(?<![a-z])(?:assert|expect|should|verify|check|ensure|waitfor)")


def is_test_file(path: str) -> bool:
    return _TEST_FILE.search(path) is not None and "node_modules/" not in path


def is_test_code(path: str) -> bool:
    """A test file, or one that may hold assertions for tests to share."""
    return is_test_file(path) or _HELPER_FILE.search(path) is not None


class Strength(IntEnum):
    NOTHING = 0
    """It can't fail."""
    VAGUE = 1
    """Truthy, not null, not equal, of a type, or any error at all."""
    PARTIAL = 2
    """Contains, matches, is near, or is within a bound."""
    EXACT = 3


@dataclass(frozen=True, slots=True)
class Assertion:
    subject: str
    relation: str
    expected: str
    strength: Strength
    slack: float | None = None
    """For a bound or a tolerance: a number that grows as more values pass."""
    opaque: bool = False
    """Made by a helper whose meaning we don't know, so that its strength is only a guess."""
    conditional: bool = field(default=False, compare=False)
    text: str = field(default="", compare=False)
    line: int = field(default=0, compare=False)


@dataclass(eq=False)
class Case:
    """A test, or a helper function in a test file, whose assertions tests may share."""

    name: str
    place: Place
    is_test: bool
    body: str
    skips: dict[str, int] = field(default_factory=dict)
    """Each reason that it may not run or count, with its line."""
    assertions: list[Assertion] = field(default_factory=list)
    rows: list[str] = field(default_factory=list)
    """Its table of parameters, where that is written out."""
    calls: set[str] = field(default_factory=set)
    mocks: dict[str, int] = field(default_factory=dict)
    literals: set[str] = field(default_factory=set)
    variables: dict[str, str] = field(default_factory=dict)
    """What it assigns to plain names, one of which may be an expected value."""
    awaited: set[str] = field(default_factory=set)
    """The checks that it waits for, as they are written."""
    unawaited: dict[str, int] = field(default_factory=dict)
    """Those whose result it drops, each with its line."""

    def note_statement(self, name: str, text: str, line: int, *, is_awaited: bool) -> None:
        """A call that is a whole statement. Other code may have stopped being asynchronous."""
        if not _CHECKS.search(name):
            return
        if is_awaited:
            self.awaited.add(text)
        else:
            self.unawaited[text] = line
