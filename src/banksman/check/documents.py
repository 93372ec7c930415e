"""JSON with comments, TOML and YAML as plain values that remember where they were written."""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from banksman.check.findings import Place
from banksman.errors import InputError

Pointer = tuple[str | int, ...]
Offsets = dict[Pointer, int]

MAX_NESTING = 200
MAX_VALUES = 200_000

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*(?s:.*?)(?:\*/|\Z))")
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[}}\]])")
_JSON_TOKEN = re.compile(rf"{_STRING}|[{{}}\[\],]|[^\s{{}}\[\],:\"]+")
# Hosts accept `globs: *.ts`, `argument-hint: [a] [b]` and `description: Use when: …`. YAML doesn't.
_LOOSE_VALUE = re.compile(
    r"(?m)^([\w-]+): +([*@`].*|\[[^\]\n]*\] *[^\s#\],].*|[^\s\"'\[{|>].*: .*)$"
)
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_TOML_KEY = r"""(?:[\w-]+|"[^"\n]*"|'[^'\n]*')"""
_TOML_LINE = rf"(?m)^[ \t]*(\[*)[ \t]*({_TOML_KEY}(?:[ \t]*\.[ \t]*{_TOML_KEY})*)[ \t]*[=\]]"


class Document:
    """Finding places takes a second pass, which is made only when there is something to report."""

    def __init__(
        self, file: str, data: Any, text: str = "", offsets: Callable[[], Offsets] = dict
    ) -> None:
        self.file = file
        self.data = data
        self.text = text
        self._find_offsets = offsets

    @cached_property
    def _offsets(self) -> Offsets:
        return self._find_offsets()

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def place(self, pointer: Pointer) -> Place:
        """Where a value was written, or else the nearest value that holds it."""
        for length in range(len(pointer), -1, -1):
            if (offset := self._offsets.get(pointer[:length])) is not None:
                return self.place_at(offset)
        return Place(self.file)

    def place_at(self, offset: int) -> Place:
        line = bisect_right(self._line_starts, offset)
        return Place(self.file, line, offset - self._line_starts[line - 1] + 1)

    def get(self, pointer: Pointer) -> Any:
        return dig(self.data, pointer)


def dig(value: Any, pointer: Pointer) -> Any:
    for key in pointer:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def mapping(value: object) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def sequence(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def walk(value: Any, pointer: Pointer = ()) -> Iterator[tuple[Pointer, Any]]:
    """Every value down to the nesting limit, in the order written."""
    stack = [(pointer, value)]
    while stack:
        pointer, value = stack.pop()
        yield pointer, value
        if isinstance(value, dict | list) and len(pointer) < MAX_NESTING:
            children = value.items() if isinstance(value, dict) else enumerate(value)
            stack.extend(reversed([((*pointer, key), child) for key, child in children]))


def levels(value: object) -> Iterator[list[object]]:
    """Every key and value, a depth at a time. Quicker than `walk`, which keeps their places."""
    level = [value]
    while level:
        yield level
        parents, level = level, []
        for parent in parents:
            if isinstance(parent, dict):
                level += [*parent, *parent.values()]
            elif isinstance(parent, list):
                level += parent


def dotted(pointer: Pointer) -> str:
    return ".".join(map(str, pointer))


def parse_json(file: str, text: str) -> Document:
    """Accepts comments and trailing commas, as editors do. An empty file holds nothing."""
    try:
        return Document(file, json.loads(text), text, lambda: _json_offsets(text))
    except (ValueError, RecursionError):
        plain = _cut_at_nesting_limit(_TRAILING_COMMA.sub(_blanked, _COMMENT.sub(_blanked, text)))
    try:
        data = json.loads(plain) if plain.strip() else None
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise InputError(
            f"This is not valid JSON: {cause}.", file=file, line=error.lineno
        ) from error
    except ValueError as error:
        raise InputError("A number in this file is too long to read.", file=file) from error
    return Document(file, data, text, lambda: _json_offsets(plain))


def _spaces(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def _blanked(match: re.Match[str]) -> str:
    """Blanking, rather than removing, keeps every offset true."""
    return match[0] if match[1] is None else _spaces(match[0])


def _cut_at_nesting_limit(text: str) -> str:
    """Empty the values at the nesting limit. What remains is deep enough for rules to report."""
    pieces, depth, kept_from = [], 0, 0
    for token in _JSON_TOKEN.finditer(text):
        if token[0] in ("{", "["):
            depth += 1
            if depth == MAX_NESTING:
                pieces.append(text[kept_from : token.end()])
                kept_from = token.end()
        elif token[0] in ("}", "]"):
            if depth == MAX_NESTING:
                pieces.append(_spaces(text[kept_from : token.start()]))
                kept_from = token.start()
            depth -= 1
    return "".join(pieces) + (text[kept_from:] if depth < MAX_NESTING else "")


def _json_offsets(text: str) -> Offsets:
    offsets: Offsets = {}
    path: list[str | int] = []
    expects_key = False
    for token in _JSON_TOKEN.finditer(text):
        if token[0] == ",":
            if isinstance(path[-1], int):
                path[-1] += 1
            expects_key = isinstance(path[-1], str)
        elif token[0] in ("}", "]"):
            path.pop()
            expects_key = False
        elif expects_key:
            path[-1] = json.loads(token[0]) if "\\" in token[0] else token[0][1:-1]
            offsets[tuple(path)] = token.start()
            expects_key = False
        else:
            if not path or isinstance(path[-1], int):
                offsets[tuple(path)] = token.start()
            if token[0] in ("{", "["):
                expects_key = token[0] == "{"
                path.append("" if expects_key else 0)
    return offsets


def parse_toml(file: str, text: str) -> Document:
    import tomllib

    try:
        return Document(file, tomllib.loads(text), text, lambda: _toml_offsets(text))
    except RecursionError as error:
        raise InputError("This file is nested too deeply to read.", file=file) from error
    except ValueError as error:
        at = re.search(r" \(at line (\d+), column \d+\)", str(error))
        cause = str(error).partition(" (at ")[0]
        line = int(at[1]) if at else text.rstrip().count("\n") + 1
        raise InputError(f"This is not valid TOML: {cause}.", file=file, line=line) from error


def _toml_offsets(text: str) -> Offsets:
    offsets: Offsets = {}
    table: Pointer = ()
    for line in re.finditer(_TOML_LINE, text):
        keys = tuple(key.strip("\"'") for key in re.findall(_TOML_KEY, line[2]))
        pointer = keys if line[1] else table + keys
        table = keys if line[1] else table
        for length in range(1, len(pointer) + 1):
            offsets.setdefault(pointer[:length], line.start(2))
    return offsets


def parse_yaml(file: str, text: str) -> Document:
    return _yaml_document(file, text, text)


def body_start(text: str) -> int:
    """Where a Markdown file's text begins, after any front matter."""
    match = _FRONT_MATTER.match(text)
    return match.end() if match else 0


def parse_front_matter(file: str, text: str) -> Document:
    match = _FRONT_MATTER.match(text)
    if match is None:
        return Document(file, None, text)
    source = _spaces(text[: match.start(1)]) + match[1]
    try:
        return _yaml_document(file, text, source)
    except InputError:
        loose = _LOOSE_VALUE.findall(source)
        if not loose:
            raise
    for key, value in loose:
        source = source.replace(f"\n{key}:", f"\n#{key[1:]}:", 1).replace(value, _spaces(value), 1)
    document = _yaml_document(file, text, source)
    document.data = mapping(document.data) | dict(loose)
    return document


def _yaml_document(file: str, text: str, source: str) -> Document:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import MarkedYAMLError, YAMLError

    try:
        data = YAML(typ="safe", pure=True).load(source)
    except MarkedYAMLError as error:
        # The parser quotes the values of a repeated key, which may be secret.
        cause = str(error.problem).partition(" with value")[0]
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise InputError(f"This is not valid YAML: {cause}.", file=file, line=line) from error
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        raise InputError(
            "This is not valid YAML: it holds a control character or an impossible value, "
            "or is nested too deeply.",
            file=file,
        ) from error
    for count, (pointer, _) in enumerate(walk(data)):
        if count > MAX_VALUES or len(pointer) >= MAX_NESTING:
            raise InputError("This file's nesting or aliases go on too far to read.", file=file)
    return Document(file, data, text, lambda: _yaml_offsets(source))


def _yaml_offsets(source: str) -> Offsets:
    from ruamel.yaml import YAML
    from ruamel.yaml.nodes import MappingNode, SequenceNode

    offsets: Offsets = {}
    stack: list[tuple[Pointer, Any]] = [((), YAML(typ="safe", pure=True).compose(source))]
    while stack:
        pointer, node = stack.pop()
        if isinstance(node, MappingNode):
            children = [(str(key.value), key, value) for key, value in node.value]
        elif isinstance(node, SequenceNode):
            children = [(index, item, item) for index, item in enumerate(node.value)]  # type: ignore[misc]
        else:
            continue
        for name, start, child in children:
            offsets[*pointer, name] = start.start_mark.index
            stack.append(((*pointer, name), child))
    return offsets
