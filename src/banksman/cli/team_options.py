"""The options that name a team's server."""

from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urlsplit

import click

from banksman.cli.options import PORT
from banksman.errors import InputError

Command = TypeVar("Command", bound=Callable[..., Any])

SIGN_IN_OPTIONS = ("client_id", "callback_port")


def team_options(url_help: str) -> Callable[[Command], Command]:
    """--url, already checked and completed, and the two options for signing in there."""
    url = click.option("--url", metavar="URL", callback=_endpoint, help=url_help)
    client_id = click.option(
        "--client-id", metavar="ID", help="With --url: a pre-registered OAuth client."
    )
    callback_port = click.option(
        "--callback-port",
        type=PORT,
        default=0,
        show_default="a free port",
        metavar="PORT",
        help="With --url: where to await the browser.",
    )
    return lambda command: url(client_id(callback_port(command)))


def _endpoint(_: click.Context, __: click.Parameter, url: str | None) -> str | None:
    """With /mcp added to a bare host."""
    if url is None:
        return None
    try:
        parts = urlsplit(url.strip())
        parts.port  # noqa: B018 (it is checked only when read)
    except ValueError:
        raise InputError("--url: this is no URL.") from None
    on_loopback = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
    if not parts.hostname or not (parts.scheme == "https" or on_loopback):
        raise InputError("--url: write it as https://rooms.example.com/mcp.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError("--url: leave out the user name, the password and anything after ?.")
    return parts._replace(path=parts.path.rstrip("/") or "/mcp").geturl()
