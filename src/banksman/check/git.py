"""Asking git, which is never told to run a repository's own programs or to use the network."""

import os
import subprocess
from pathlib import Path

from banksman.programs import on_path


def git(root: Path, *arguments: str, stdin: bytes = b"") -> bytes | None:
    """What git printed, or nothing if it failed or is not installed."""
    program = on_path("git")
    if program is None:
        return None
    command = [program, "-C", os.fspath(root), "-c", "core.fsmonitor=false", *arguments]
    # A git hook sets these relative to its own folder, which need not be ours.
    inherited = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    environment = {name: value for name, value in os.environ.items() if name not in inherited}
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, env=environment)
    except OSError:
        return None
    return done.stdout if done.returncode == 0 else None


def fields(output: bytes | None) -> list[str]:
    """The output of a command that was given -z."""
    return os.fsdecode(output).removesuffix("\0").split("\0") if output else []
