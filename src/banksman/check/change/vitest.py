"""Which test files Vitest's `include` and `exclude` select."""

import posixpath
import re
from collections.abc import Iterable

from tree_sitter import Node

from banksman.check.change.cases import JAVASCRIPT
from banksman.check.change.javascript import descendants, parse_javascript, written
from banksman.check.globs import covers


def selected_by_vitest(file: str, text: str, tests: Iterable[str]) -> set[str]:
    """Whatever can't be told without running the file counts as selected."""
    folder = posixpath.join(posixpath.dirname(file), "")
    own = {
        test.removeprefix(folder)
        for test in tests
        if test.startswith(folder) and test.endswith(JAVASCRIPT)
    }
    objects = (_fields(node) for node in descendants(parse_javascript(file, text)))
    # Each of several projects has a `test` section of its own.
    sections = [_fields(fields["test"]) for fields in objects if "test" in fields] or [{}]
    return {folder + test for test in own if any(_selects(each, test) for each in sections)}


def _selects(section: dict[str, Node], test: str) -> bool:
    if section.keys() & {"root", "dir"}:  # the patterns start from another folder
        return True
    include, exclude = (_patterns(section.get(name)) for name in ("include", "exclude"))
    is_included = not include or any(each is None or covers(f"/{each}", test) for each in include)
    return is_included and not any(each and covers(f"/{each}", test) for each in exclude)


def _fields(node: Node) -> dict[str, Node]:
    pairs = (each.named_children for each in node.named_children if each.type == "pair")
    return {written(pair[0]).strip("'\""): pair[-1] for pair in pairs}


def _patterns(array: Node | None) -> list[str | None]:
    """None stands for one that is computed, or that uses more of glob's syntax than we read."""
    if array is None or array.type != "array":
        return []
    items = (written(each) for each in array.named_children if each.type != "comment")
    strings = (re.fullmatch(r"""["'](?:\./)?([^"'!(\[]+)["']""", item) for item in items)
    return [string[1] if string else None for string in strings]
