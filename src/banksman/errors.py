"""Errors whose message is written for the reader. Any other exception is our own fault."""

from os import PathLike


class BanksmanError(Exception):
    """The message says what happened and what to do next, and holds no secret."""


class InputError(BanksmanError):
    """A person's file, option or environment is wrong. Commands exit with 2."""

    def __init__(
        self, message: str, *, file: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        place = "".join(f"{part}:" for part in (file, line) if part is not None)
        super().__init__(f"{place} {message}".lstrip())
        self.message = message
        self.file = file
        self.line = line


class Refusal(BanksmanError):
    """A request that we will not or cannot serve. `code` is for the audit log and for programs."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def first_in(error: Exception) -> Exception:
    """The error itself, without the groups that each task group on its way wrapped it in."""
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    return error
