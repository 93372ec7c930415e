"""Secrets that run over several lines. Each line gets its own placeholder, so none is lost."""

import re
from collections.abc import Iterator
from typing import Protocol

from banksman.redact.credentials import KEY_BEGINS, PUTTY_KEY
from banksman.redact.fields import is_real_secret
from banksman.redact.names import is_secret_name
from banksman.redact.rules import Finding, lazily
from banksman.redact.spellings import readable

_KEY = lazily(rf"(?:{KEY_BEGINS}|{PUTTY_KEY})(?!.*-{{4}} ?END)")
_FIELD = lazily(
    r"""\A([ \t]*(?:- )?)["'<]?([\w .:\[-]{1,100}?)"""
    r"""(["']?:(?:[ \t]*(?:[|>][+-]?\d?|[\[{]))?|>)[ \t\r]*$"""
)
# A name on one line, with its value to come: Kubernetes, indented JSON, a plist and a form.
_LABEL = lazily(
    r"""(?i)\A\s*+(?:(?:- +)?"?(?:name|key)"?: *["']?|<key>|content-disposition:.*\bname=")"""
    r"""([\w .-]{1,100}+)(?:["']?,?|</key>)\s*\Z"""
)
_LABELLED_VALUE = lazily(r"""(?i)\A\s*+(?:"?value"?:|<(?:string|data|integer)>)""")
_OTHER_FIELD = lazily(r"""(?i)\A([ \t]*+)"?(?!(?:name|key)"?:)[\w-]++"?:""")
# The base64 that ends a line, behind whatever a logger put first and before what source code adds.
_KEY_LINE = lazily(
    r"""(?<![\w+/=-])([A-Za-z0-9+/]++={0,2})(?:\\[rn]|\x1b\[\d*m|["',;+\\\s])*+(?:-{4,5} ?END|\Z)"""
)
_ITEM = lazily(
    r"""\A\s*+(?:- +|"?(?i:value)"?: *|<(?:string|data|integer)>)?"""
    r"""(?:"((?:[^"\\]|\\.)++)",?|'([^']++)',?|((?:[^\s"'<\[\]{}#:]|:(?=\S)| +(?=[^\s<]))++))"""
    r"""\s*+(?:</[^<>]*>\s*)?\Z"""
)


class Block(Protocol):
    def read(self, line: str) -> list[Finding] | None:
        """What to replace in the next line, or None if the block ended before it."""


class _PrivateKey:
    # Other lines may be logged in between, but a key whose end was lost mustn't eat the log.
    patience: int = 8
    last_was_full: bool = False

    def read(self, line: str) -> list[Finding] | None:
        if self.patience <= 0:
            return None
        match = _KEY_LINE().search(line[-4096:].rjust(len(line)))
        is_full = match is not None and len(match[1]) >= 16
        is_key = is_full or (match and self.last_was_full and len(match[1]) % 4 == 0)
        self.last_was_full = is_full
        self.patience = 8 if is_full or "[private-key-" in line else self.patience - 1
        if re.search(r"-{4} ?END|Private-MAC", line):
            self.patience = 0
        return [Finding("private-key", *match.span(1), match[1])] if match and is_key else []


class _Indented:
    """What is indented under a secret's name, in YAML, JSON or XML."""

    def __init__(self, indent: int, *, is_verbatim: bool) -> None:
        self.indent, self.is_verbatim = indent, is_verbatim

    def read(self, line: str) -> list[Finding] | None:
        content = line.strip()
        if not content:
            return []
        indent = len(line) - len(line.lstrip())
        if indent < self.indent + (not content.startswith("- ")):
            return None
        if self.is_verbatim:
            kind = "private-key" if re.fullmatch(r"[\w+/]{64,70}", content) else "secret"
            is_frame = content.startswith("-----")
            return [] if is_frame else [Finding(kind, indent, indent + len(content), content)]
        return _item(line)


class _Labelled:
    """The value below a label. A form's is bare, and comes after an empty line."""

    def __init__(self, indent: int, *, is_bare: bool) -> None:
        self.indent, self.is_bare, self.is_over = indent, is_bare, False

    def read(self, line: str) -> list[Finding] | None:
        if self.is_over:
            return None
        if self.is_bare or _LABELLED_VALUE().match(line):
            self.is_over = True
            return _item(line)
        # The same object's other fields, such as its type, may come between.
        field = _OTHER_FIELD().match(line)
        return [] if field and len(field[1]) == self.indent else None


def _item(line: str) -> list[Finding]:
    item = _ITEM().match(line)
    if item is None or not is_real_secret(item[group := item.lastindex or 0]):
        return []
    is_number = group == 3 and re.fullmatch(r"-?\d[\d.eE+-]*,?", item[3])
    value = item[group].removesuffix(",") if is_number else item[group]
    start = item.start(group)
    return [Finding("secret", start, start + len(value), value, '"' if is_number else "")]


def in_blocks(text: str) -> Iterator[Finding]:
    """For a whole document, such as a configuration inside a JSON string."""
    block: Block | None = None
    for line in re.finditer(r"[^\r\n]+", text):
        found = block.read(line[0]) if block else None
        yield from (finding.moved(line.start()) for finding in found or ())
        block = opened_by(line[0]) or (None if found is None else block)


def opened_by(line: str) -> Block | None:
    line = readable(line[-1024:])
    if ("PRIVATE KEY" in line or "Private-Lines" in line) and _KEY().search(line):
        return _PrivateKey()
    field = _FIELD().match(line) if line.rstrip().rstrip("+-123456789")[-1:] in ":>|[{" else None
    if field and is_secret_name(field[2]):
        return _Indented(len(field[1]), is_verbatim=bool(re.match(r".?:\s*[|>]", field[3])))
    if (label := _LABEL().match(line)) and is_secret_name(label[1]):
        return _Labelled(len(line) - len(line.lstrip(" \t-")), is_bare="form-data" in line)
    return None
