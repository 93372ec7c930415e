"""What a rule reports. Rules find and locate; printing happens elsewhere."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


@dataclass(frozen=True, slots=True)
class Place:
    """Lines and columns count from 1. A server's tools, or a whole file, have neither."""

    file: str
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"


@dataclass(frozen=True, slots=True)
class Finding:
    """The message holds no line number, so that a baseline outlives edits above the finding."""

    rule: str
    severity: Severity
    place: Place
    subject: str | None
    message: str
    fix: str
    other_place: Place | None = None

    @property
    def full_message(self) -> str:
        return self.message if self.other_place is None else f"{self.message} ({self.other_place})"


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """By place, then gravest first, and each finding once."""
    return sorted(
        dict.fromkeys(findings),
        key=lambda found: (
            found.place.file,
            found.place.line or 0,
            SEVERITIES.index(found.severity),
            found.rule,
        ),
    )


def listed(names: Iterable[str], limit: int = 5) -> str:
    """Names for a message: `a`, `b` and 3 more."""
    quoted = [f"`{name}`" for name in names]
    if len(quoted) > limit:
        quoted[limit:] = [f"{len(quoted) - limit} more"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))
