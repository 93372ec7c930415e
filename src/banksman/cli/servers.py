"""For the commands that name one of the configuration's other MCP servers."""

from collections.abc import Collection
from pathlib import Path

import anyio

from banksman.config.root import Config
from banksman.config.validation import did_you_mean
from banksman.errors import InputError
from banksman.redact import Redactor
from banksman.service.accounts import inspect_as_me
from banksman.text import printable
from banksman.upstream.catalogue import Catalogue
from banksman.upstream.faults import ServerFault


class Unreadable(InputError):
    """A server didn't start or answer. The message has its last words, less our secrets."""


def check_named(name: str, servers: Collection[str], config_path: Path) -> None:
    if name not in servers:
        hint = did_you_mean(name, servers)
        raise InputError(f"There is no server `{name}` under `servers:`. {hint}", file=config_path)


def catalogue_of(config: Config, name: str) -> Catalogue:
    """Start or reach the server, and ask what it offers. Raises `Unreadable`."""
    try:
        return anyio.run(inspect_as_me, config, name)
    except ServerFault as fault:
        said = printable(f"{fault}\n{fault.detail}").strip()
        raise Unreadable(Redactor(secrets=config.secrets, personal=False).text(said)) from None
