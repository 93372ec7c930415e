"""A report as text, JSON, SARIF or GitHub annotations."""

import os
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import click

from banksman import __version__
from banksman.check.findings import SEVERITIES, Finding, Place
from banksman.check.report import Report
from banksman.cli.output import print_json, say
from banksman.text import counted, one_line, revealed, shortened

_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
_EXCERPT_WIDTH = 110


def _path(place: Place, folder: Path) -> str:
    """From the working directory, where an editor or a CI service will look for it."""
    path = Path(os.path.normpath(folder / place.file))
    with suppress(ValueError):
        path = path.relative_to(Path.cwd())
    return path.as_posix()


def _one_line(text: str) -> str:
    return one_line(text).replace("\t", " ")


def _subject(found: Finding) -> str:
    if not found.subject or found.message.startswith(f"`{found.subject}`"):
        return ""
    return f"{shortened(_one_line(found.subject), 80)}: "


def _print_text(report: Report, folder: Path) -> None:
    for found in report.findings:
        label = click.style(f"{found.severity}[{found.rule}]", _COLOURS[found.severity], bold=True)
        lines = [f"{label} {_subject(found)}{found.message}"]
        for place in filter(None, (found.place, found.other_place)):
            where = _one_line(_path(place, folder)) + (f":{place.line}" if place.line else "")
            lines.append(f"  {click.style('-->', dim=True)} {where}")
            if excerpt := report.excerpt(place, _EXCERPT_WIDTH):
                lines.append(f"{click.style(f'{place.line:>5} |', dim=True)} {_one_line(excerpt)}")
        click.echo("\n".join([*lines, f"  {click.style('fix:', 'green')} {found.fix}", ""]))
    _print_summary(report)


def _print_summary(report: Report) -> None:
    counts = Counter(found.severity for found in report.findings)
    found = ", ".join(counted(counts[level], level) for level in SEVERITIES if counts[level])
    set_aside = {"ignored": report.ignored, "in the baseline": report.in_baseline}
    aside = "".join(f"; {count:,} {how}" for how, count in set_aside.items() if count)
    for line in report.remarks:
        say(line)
    if report.read_nothing and not (found or aside):
        say("Nothing was checked.")
    else:
        say(f"{found or 'No findings'} in {report.scope}{aside}.")


def _print_json(report: Report, folder: Path) -> None:
    findings = [
        {
            "rule": found.rule,
            "severity": found.severity,
            "file": found.place.file,
            "line": found.place.line,
            "subject": found.subject,
            "message": found.full_message,
        }
        for found in report.findings
    ]
    print_json({"findings": findings})


def _sentence(found: Finding) -> str:
    return f"{_subject(found)}{_one_line(found.full_message)}\nFix: {found.fix}"


def _print_github(report: Report, folder: Path) -> None:
    def escaped(text: str, special: str = "") -> str:
        return "".join(f"%{ord(c):02X}" if c in f"%\r\n{special}" else c for c in text)

    for found in report.findings:
        level = "notice" if found.severity == "note" else found.severity
        file = escaped(revealed(_path(found.place, folder)), ":,")
        line = f",line={found.place.line}" if found.place.line else ""
        click.echo(f"::{level} file={file}{line},title={found.rule}::{escaped(_sentence(found))}")
    _print_summary(report)


def _print_sarif(report: Report, folder: Path) -> None:
    def location(place: Place) -> dict[str, object]:
        path = Path(_path(place, folder))
        uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
        region = {"startLine": place.line or 1}
        return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}

    rules = [
        {
            "id": rule.name,
            "shortDescription": {"text": rule.summary},
            "fullDescription": {"text": rule.why},
            "help": {"text": rule.fix},
            "defaultConfiguration": {"level": rule.severity},
        }
        for rule in report.rules
    ]
    results = [
        {
            "ruleId": found.rule,
            "level": found.severity,
            "message": {"text": _sentence(found).replace("[", r"\[").replace("]", r"\]")},
            "locations": [location(found.place)],
            "relatedLocations": [location(found.other_place)] if found.other_place else [],
        }
        for found in report.findings
    ]
    driver = {"name": "banksman", "version": __version__, "rules": rules}
    print_json(
        {
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{"tool": {"driver": driver}, "results": results}],
        }
    )


PRINTERS: dict[str, Callable[[Report, Path], None]] = {
    "text": _print_text,
    "json": _print_json,
    "sarif": _print_sarif,
    "github": _print_github,
}
