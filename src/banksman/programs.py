"""Finding a program by its name."""

import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path


def on_path(name: str, environment: Mapping[str, str] | None = None) -> str | None:
    """Only in PATH's absolute folders.

    Given a bare name, Windows looks in the working directory first, and so does `shutil.which`
    there. That directory is often a repository that somebody else wrote.
    """
    endings = [""]
    if sys.platform == "win32" and not name.lower().endswith((".exe", ".com", ".bat", ".cmd")):
        endings = [".exe", ".com", ".bat", ".cmd"]
    for folder in filter(os.path.isabs, os.get_exec_path(environment)):
        for ending in endings:
            if found := shutil.which(str(Path(folder, name + ending))):
                return found
    return None
