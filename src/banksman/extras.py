"""Optional dependencies, imported on first use."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from banksman.errors import InputError
from banksman.text import command_line


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of an extra, so that a missing one gives the install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        python = command_line(sys.executable)  # a bare `pip` may be another environment's
        raise InputError(
            f"This needs the '{extra}' extra ({error.name} is not installed). "
            f'In your clone of Banksman, run: {python} -m pip install ".[{extra}]"'
        ) from error
