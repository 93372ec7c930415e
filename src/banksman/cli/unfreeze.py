"""`banksman unfreeze`."""

from pathlib import Path

import click

from banksman.cli.freeze import switch
from banksman.cli.options import config_option
from banksman.cli.output import say


@click.command("unfreeze")
@config_option
def command(config_path: Path) -> None:
    """Allow writes again."""
    switch(config_path, frozen=False)
    say("Writes are allowed.")
