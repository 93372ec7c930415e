"""How commands print: the result on standard output, and remarks about it on standard error.

No terminal escape in a name, a path or a device's words takes effect.
"""

import io
import json
import sys
from collections.abc import Iterable, Sequence

import click

from banksman.text import printable


def prepare_streams() -> None:
    """Write pipes and files in UTF-8. Windows would choose a code page, which lacks most text."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def say(text: str = "", *, bold: bool = False, colour: str | None = None) -> None:
    line = printable(text)
    click.echo(click.style(line, colour, bold=bold) if bold or colour else line)


def remark(text: str = "") -> None:
    click.echo(printable(text), err=True)


def print_error(message: str) -> None:
    remark(f"Error: {message}")


def print_verbatim(text: str) -> None:
    """For the text of a file that we composed, where even an invisible character must stay."""
    click.echo(text, nl=False)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2, default=str))


def print_json_lines(values: Iterable[object]) -> None:
    for value in values:
        click.echo(json.dumps(value))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Off a terminal each row is one line, for grep."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: object) -> Text:
        return Text("" if value is None else printable(str(value)).replace("\n", " "))

    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(cell(heading.upper()), overflow="fold")
    for row in rows:
        table.add_row(*map(cell, row))
    console = Console()
    if not console.is_terminal:
        console.width = 10_000
    console.print(table)
