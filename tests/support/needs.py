"""Outside programs and data. A test skips without them, but fails if everything was promised."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TOOLS = ROOT / ".tools"
NODE_PROJECT = TOOLS / "npm"
_FOLDERS = [
    NODE_PROJECT / "node_modules" / ".bin",
    TOOLS / "node" / "bin",
    TOOLS / "bin",
    *sorted(Path("/usr/lib/postgresql").glob("*/bin")),
]
PATH = os.pathsep.join([*map(str, _FOLDERS), os.environ.get("PATH", ""), "/usr/sbin"])


def missing(reason):
    if os.environ.get("BANKSMAN_TESTS_NEED_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name):
    """The path of a program that `.ci/install-tools` installs."""
    return shutil.which(name, path=PATH) or missing(f"{name} is not installed (.ci/install-tools)")


def tools_environment(**extra):
    """An environment in which those programs find Node 22."""
    return {**os.environ, "PATH": PATH, **extra}


def node_package(name):
    """The folder to run Node in, so that it finds this package of tests/node/package.json."""
    if not (NODE_PROJECT / "node_modules" / name).exists():
        missing(f"the npm package {name} is not installed (.ci/install-tools)")
    return NODE_PROJECT


def shared_data(relative):
    """Other people's recordings, which are kept outside the project."""
    path = ROOT.parent / "shared" / "data" / relative
    if not (ROOT.parent / "shared" / "data").exists():
        pytest.skip("../shared/data is absent")  # no installer can bring it, so never a failure
    return path if path.exists() else missing(f"../shared/data/{relative} is absent")
