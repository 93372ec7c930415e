import re
from collections.abc import Iterator
from pathlib import PurePosixPath, PureWindowsPath

from banksman.check.documents import mapping, sequence, walk
from banksman.check.engine import Rule
from banksman.check.findings import Finding, Severity
from banksman.check.launchers import SHELLS, program_name
from banksman.check.servers import HostConfig, ServerEntry
from banksman.check.variables import SPELLINGS, Variable, variables_in
from banksman.redact.names import is_secret_name

_DOCS = {"docs": {"type": "http", "url": "https://docs.example.com/mcp"}}

RULE = Rule(
    name="host-config",
    severity="error",
    summary="An entry that its host would skip, or start wrongly",
    why="Hosts differ in their top-level key and their variables, and most fail without a word. "
    "A desktop app starts servers from no particular folder and with a short `PATH`. A cloud "
    "agent's server needs `tools`, can't use OAuth, and sees only secrets named `COPILOT_MCP_…`. "
    "Where a host's behaviour is reported rather than documented, the finding is a warning.",
    fix="Write the entry as this host expects it.",
    before={".vscode/mcp.json": {"mcpServers": _DOCS}},
    after={".vscode/mcp.json": {"servers": _DOCS}},
)
_EXPANDED_KEYS = ("command", "args", "env", "cwd", "url", "httpUrl", "headers", "http_headers")
_CLOUD_PREFIX = "COPILOT_MCP_"


@RULE.reads(HostConfig)
def check(config: HostConfig) -> Iterator[Finding]:
    host = config.host
    misplaced = {entry.wrapper: entry for entry in config.servers if entry.wrapper not in host.keys}
    for wrapper, entry in misplaced.items():
        where = f"under `{wrapper}`" if wrapper else "at the top level"
        fix = f"Put them under `{host.keys[0]}`." if host.keys else "Move them to .mcp.json."
        message = f"{host.title} does not read servers {where} in this file."
        place = config.document.place(entry.pointer[:-1] or entry.pointer)
        yield RULE.finding(place, None, message, fix=fix)
    for entry in config.servers:
        yield from _variables(config, entry)
        if host.desktop:
            yield from _desktop(config, entry)
        if host.cloud:
            yield from _cloud(config, entry)
        if not (entry.command or entry.url or entry.raw.keys() & {"enabled", "disabled"}):
            message = "The server has neither a `command` nor a `url`."
            yield RULE.finding(config.place(entry), entry.name, message, severity="warning")
        if host.url_needs_type and entry.url and "type" not in entry.raw:
            message, fix = f"{host.title} skips a `url` with no `type`.", 'Add "type": "http".'
            place = config.place(entry, "url")
            yield RULE.finding(place, entry.name, message, severity="warning", fix=fix)
        if host.id == "codex" and "bearer_token" in entry.raw:
            message, fix = f"{host.title} refuses `bearer_token`.", "Use `bearer_token_env_var`."
            yield RULE.finding(config.place(entry, "bearer_token"), entry.name, message, fix=fix)


def _references(entry: ServerEntry) -> Iterator[tuple[tuple[str | int, ...], Variable]]:
    """The variables that are the host's to expand."""
    through_shell = program_name(entry.command or "") in SHELLS
    for key in _EXPANDED_KEYS:
        for pointer, value in walk(entry.raw.get(key), (key,)):
            for variable in variables_in(value) if isinstance(value, str) else ():
                # A shell expands its own arguments, and so do bridges such as mcp-remote.
                plain = variable.syntax in ("braces", "default", "bare")
                if not (key == "args" and plain and (through_shell or variable.name in entry.env)):
                    yield pointer, variable


def _variables(config: HostConfig, entry: ServerEntry) -> Iterator[Finding]:
    host = config.host
    if host.variables is None:
        return
    inputs = [mapping(each).get("id") for each in sequence(config.document.get(("inputs",)))]
    for pointer, variable in _references(entry):
        place = config.place(entry, *pointer)
        if variable.syntax not in host.variables:
            spellings = [SPELLINGS[syntax] for syntax in host.variables if syntax in SPELLINGS]
            fix = f"Write {' or '.join(spellings)}." if spellings else "Have the server read it."
            certain = host.documented and not (variable.syntax == "bare" and pointer[0] == "args")
            verb = "does not" if certain else "is not known to"
            message = f"{host.title} {verb} expand `{variable.text}`."
            severity: Severity = "error" if certain else "warning"
            yield RULE.finding(place, entry.name, message, severity=severity, fix=fix)
        elif variable.syntax == "input" and host.id == "vscode" and variable.name not in inputs:
            message = f"`inputs` has no entry with the id `{variable.name}`."
            yield RULE.finding(place, entry.name, message, severity="warning", fix="Add one.")


def _desktop(config: HostConfig, entry: ServerEntry) -> Iterator[Finding]:
    title, fix = config.host.title, "Write the absolute path."
    place = config.place(entry, "command")
    if entry.command and not _is_absolute(entry.command):
        if re.search(r"[\\/]", entry.command.partition(" ")[0]):
            message = f"{title} starts in no particular folder, so it won't find this command."
            yield RULE.finding(place, entry.name, message, fix=fix)
        elif program_name(entry.command) not in SHELLS:
            message = f"{title} has a short PATH, and may not find `{entry.command}`."
            yield RULE.finding(place, entry.name, message, severity="warning", fix=fix)
    if {"--directory", "--project", "--cwd", "--prefix"}.intersection(entry.args):
        return
    for index, argument in enumerate(entry.args):
        if re.fullmatch(r"\.\.?(?:[\\/].*)?|\w[\w./\\-]*\.(?:py|[cm]?js|ts|ya?ml|json)", argument):
            message = f"{title} starts in no particular folder, so it may not find `{argument}`."
            place = config.place(entry, "args", index)
            yield RULE.finding(place, entry.name, message, severity="warning", fix=fix)


def _is_absolute(path: str) -> bool:
    absolute = PurePosixPath(path).is_absolute() or PureWindowsPath(path).is_absolute()
    return absolute or path.startswith(("$", "%"))


def _cloud(config: HostConfig, entry: ServerEntry) -> Iterator[Finding]:
    title = config.host.title
    if "tools" not in entry.raw:
        message, fix = f"{title} needs `tools` for each server.", "List the tools that it may use."
        yield RULE.finding(config.place(entry), entry.name, message, fix=fix)
    for key in entry.raw:
        if str(key).lower().startswith("oauth") and entry.raw[key]:
            message = f"{title} can't sign in with OAuth."
            fix = f"Send a token in a header, from a secret named {_CLOUD_PREFIX}…."
            yield RULE.finding(config.place(entry, key), entry.name, message, fix=fix)
    for pointer, variable in _references(entry):
        context, _, name = variable.name.rpartition(".")
        is_secret = context == "secrets" or is_secret_name(name) or pointer[0] == "headers"
        expanded = variable.syntax in (config.host.variables or ()) and context in ("", "secrets")
        if is_secret and expanded and name and not name.startswith(_CLOUD_PREFIX):
            message = f"{title} passes on only secrets named {_CLOUD_PREFIX}…, not `{name}`."
            fix = f"Store and use it as {_CLOUD_PREFIX}{name}."
            yield RULE.finding(config.place(entry, *pointer), entry.name, message, fix=fix)
