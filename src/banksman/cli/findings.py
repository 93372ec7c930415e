"""The options and the ending that `lint` and `check` share."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from banksman.cli.options import FILE, json_option
from banksman.cli.output import remark
from banksman.errors import InputError

if TYPE_CHECKING:
    from banksman.check.report import Report


@dataclass(frozen=True)
class Reporting:
    format: str
    only: tuple[str, ...]
    baseline: Path | None
    update_baseline: bool


def reporting_options(rules: Sequence[str]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives the command one argument, `reporting`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @json_option
        @click.option(
            "--format",
            "chosen",
            type=click.Choice(["text", "json", "sarif", "github"]),
            show_default="text",
            help="Excerpts with the fix, JSON, SARIF 2.1.0, or GitHub annotations.",
        )
        @click.option(
            "--only",
            multiple=True,
            metavar="RULE",
            type=click.Choice(list(dict.fromkeys(rules))),
            help="Run only this rule. May be repeated.",
        )
        @click.option(
            "--baseline",
            type=FILE,
            show_default=".banksman-baseline.json",
            help="Known findings to leave out.",
        )
        @click.option(
            "--update-baseline", is_flag=True, help="Record today's findings as the baseline."
        )
        @wraps(command)
        def with_reporting(
            as_json: bool,
            chosen: str | None,
            only: tuple[str, ...],
            baseline: Path | None,
            update_baseline: bool,
            **others: Any,
        ) -> None:
            if as_json and chosen not in (None, "json"):
                raise InputError(f"--json and --format {chosen} ask for different things.")
            if baseline and not update_baseline and not baseline.exists():
                raise InputError(f"There is no {baseline}. Write it with --update-baseline.")
            chosen = "json" if as_json else chosen or "text"
            command(reporting=Reporting(chosen, only, baseline, update_baseline), **others)

        return with_reporting

    return decorate


def finish(
    report: "Report", reporting: Reporting, folder: Path, was_read: Callable[[str], bool]
) -> None:
    """Apply the baseline, print, and exit with 1 if an error remains."""
    from banksman.check.settings import BASELINE_FILE
    from banksman.cli.formats import PRINTERS

    baseline = reporting.baseline or folder / BASELINE_FILE
    command = str(click.get_current_context().command.name)
    if reporting.update_baseline:
        report.write_baseline(baseline, command, was_read)
        remark(f"Wrote {baseline}.")
    report.apply_baseline(baseline, command)
    PRINTERS[reporting.format](report, folder)
    sys.exit(1 if report.failed else 0)
