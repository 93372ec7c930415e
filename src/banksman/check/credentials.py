"""Credentials written out in a file. The patterns are the redactor's, with a higher bar."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from banksman.check.documents import Document, Pointer, walk
from banksman.check.findings import Place
from banksman.check.variables import REFERENCE
from banksman.redact.names import is_secret_name
from banksman.redact.redactor import find_credentials

_SCHEME = re.compile(r"(?i)^(?:bearer|basic|token|apikey|bot) +")
_STAND_IN = re.compile(
    r"(?i:your|example|placeholder|change.?me|replace|insert|dummy|redacted|xxxx|\btodo\b|\bfake"
    r"|^(?:not[-_ ]?(?:needed|required|used|set)|unused)$"
    r"|[-_ ]here$|^(?:my|test|sample|some|the)[-_ ]|^<.*>$|^\[.*\]$|\{.*\}|\.\.\.|…|\*\*\*"
    r"|^(?:true|false|yes|no|on|off|none|null|auto|basic|bearer|oauth2?|required|optional)$"
    r"|^(?:[a-z]+[-_ ])*(?:api[-_ ]?key|key|token|secret|password|pass|pat)$)"
    r"|^\W*$|^\d{1,3}$|^(?:\w{1,6}[-_])?0+$"
    # The name of a variable, a path, or a reference into a secret store.
    r"|^[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$|%\w+%|^\$[\w(]+(?![\w$])|^(?:~|\.\.?|[A-Za-z]:)[\\/]"
    r"|^/(?:home|Users|root|etc|run|var|opt|mnt|tmp|workspaces?)/"
    r"|^/[\w.-]+/[a-z._/-]+$|\.(?:json|pem|key|txt|p12|env|ya?ml)$|^(?:op|vault|env|file|arn):"
)
# As likely to be a local default, a path or a method: `postgres`, `keys/gcp`, `AzureCliCredential`.
_PLAIN_WORDS = re.compile(r"[a-z]{1,8}(?:[-_/][a-z]{1,8})?|(?:[A-Z][a-z]+)+(?:Credential|Auth)")


@dataclass(frozen=True, slots=True)
class LiteralSecret:
    place: Place
    pointer: Pointer
    name: str
    value: str
    certain: bool
    kind: str = "secret"


def literals_in(document: Document) -> list[LiteralSecret]:
    named = list(_by_name(document))
    values = [form for each in named for form in (each.value, json.dumps(each.value))]
    others = (each for each in _by_shape(document) if not any(each.value in v for v in values))
    return [*named, *others]


def _by_name(document: Document) -> Iterator[LiteralSecret]:
    flag = ""
    for pointer, value in walk(document.data):
        if isinstance(value, bool) or not isinstance(value, str | int) or not pointer:
            continue
        name, text = str(pointer[-1]), str(value)
        if isinstance(pointer[-1], int):
            # Arguments: `--token x`, `--token=x`, `TOKEN=x` and `Authorization: x`.
            pair = re.fullmatch(r"([\w.-]+)(?:=|: ?(?!//))(.*)", text)
            name, text = (pair[1], pair[2]) if pair else (flag, text)
            flag = str(value) if re.fullmatch(r"--?[\w-]+", str(value)) else ""
            if text.startswith("-") or "args" not in pointer:
                continue
        if _names_a_secret(name, pointer) and (secret := _literal_part(text)):
            certain = not _PLAIN_WORDS.fullmatch(secret) and " " not in secret
            yield LiteralSecret(document.place(pointer), pointer, name, secret, certain)


def _names_a_secret(name: str, pointer: Pointer) -> bool:
    # Banksman's `credentials: cisco` names an entry, and Codex's env_http_headers variables.
    if name == "credentials" or "env_http_headers" in pointer or name.startswith("--no-"):
        return False
    return is_secret_name(name) or re.search(r"(?i)[_-]pat$", name) is not None


def _literal_part(text: str) -> str:
    default = re.search(r"\$\{\w+:-([^{}]+)\}", text)
    if not default and REFERENCE.search(text):
        return ""
    secret = _SCHEME.sub("", default[1] if default else text.strip())
    return "" if _STAND_IN.search(secret) else secret


def _by_shape(document: Document) -> Iterator[LiteralSecret]:
    text = document.text
    for kind, start, end in find_credentials(text):
        value = text[start:end]
        if kind != "private-key" and _literal_part(value) != value:
            continue
        in_url = text[start - 1 : start] == ":" and text[end : end + 1] == "@"
        looks_random = re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])[^\s()]{8,}", value) is not None
        local = re.match(r"@(?:localhost|127\.0\.0\.1)\b", text[end : end + 12])
        # Prose is full of made-up examples, so there only a known shape is proof.
        in_settings = looks_random and not local and not document.file.endswith((".md", ".mdc"))
        if kind != "secret" or looks_random or in_url:
            certain = kind != "secret" or in_settings
            yield LiteralSecret(document.place_at(start), (), "", value, certain, kind)
