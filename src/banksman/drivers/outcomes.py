"""How a write ends, in the same words from every driver."""

from collections.abc import Iterator
from contextlib import contextmanager

import anyio

from banksman.fleet import DeviceError, Failed, Unknown

SECRET_SETTING = Failed("That setting is a secret, and is never written.")
UNCLEAR_REPLY = Unknown("The reply says neither yes nor no.")


def rejected(words: str | None = None) -> Failed:
    """The device's no. `words` are its own, and must already be safe to show."""
    return Failed("The device rejected the change." + (f" It said: {words}" if words else ""))


def never_sent(error: Exception) -> Failed:
    """A write that stopped at a step before it, such as the login."""
    problem = error.problem if isinstance(error, DeviceError) else None
    return Failed(f"{error} The change was not sent.", problem)


@contextmanager
def before_sending(seconds: float) -> Iterator[None]:
    """Bound the steps that precede a write: the guard's last look at the room is ageing."""
    try:
        with anyio.fail_after(seconds):
            yield
    except TimeoutError:
        raise DeviceError("timeout", f"The device was not ready within {seconds:g} s.") from None
