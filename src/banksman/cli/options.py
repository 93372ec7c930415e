"""Options that the commands share, and the check of which ones go together."""

from pathlib import Path

import click
from click.core import ParameterSource

from banksman.errors import InputError

FILE = click.Path(dir_okay=False, path_type=Path)
PORT = click.IntRange(0, 65535)
INIT_OR_DEMO = "Run `banksman init` to write one, name yours with --config, or add --demo."
THE_ASSISTANTS_CONFIG = "Use the --config that the assistant's message names, for a demo too."

config_option = click.option(
    "--config",
    "config_path",
    type=FILE,
    default="banksman.yaml",
    show_default=True,
    help="The configuration file.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")


def utf_8(_: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    """The callback for text that goes to the store, which can't take other bytes."""
    try:
        (text or "").encode()
    except UnicodeEncodeError:
        is_option = isinstance(parameter, click.Option)
        name = parameter.opts[0] if is_option else parameter.human_readable_name.strip("[]")
        raise InputError(f"{name}: this is not UTF-8 text.") from None
    return text


def require_config(path: Path, advice: str) -> None:
    """For commands whose way out of a missing file is not the one that the loader advises."""
    if not path.exists():
        raise InputError(f"There is no such file. {advice}", file=path)


def was_given(name: str) -> bool:
    """Whether this parameter of the running command is on the command line."""
    return click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE


def refuse_if_given(names: tuple[str, ...], why: str) -> None:
    """`names` are the command's parameters. `why` follows the flag in the message."""
    for parameter in click.get_current_context().command.params:
        if parameter.name in names and was_given(parameter.name):
            raise InputError(f"{parameter.opts[0]} {why}")
