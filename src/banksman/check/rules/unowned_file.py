from collections.abc import Iterator

from banksman.check.engine import Rule
from banksman.check.findings import Finding, Place
from banksman.check.owners import OWNERS_FILES
from banksman.check.repository import Repository
from banksman.check.settings import BASELINE_FILE, SETTINGS_FILE

_AGENTS = {"AGENTS.md": "Keep changes small.\n"}

RULE = Rule(
    name="unowned-file",
    severity="warning",
    summary="An instruction, MCP or CODEOWNERS file without a code owner",
    why="These files steer every developer's assistant, so a change to one needs a named "
    "reviewer, as does a change to this checker's settings or baseline. The last matching line "
    "of CODEOWNERS wins, and a line with no owner takes ownership away.",
    fix="Add a line for it at the end of CODEOWNERS.",
    before={**_AGENTS, ".github/CODEOWNERS": "* @example/platform\n*.md\n"},
    after={
        **_AGENTS,
        ".github/CODEOWNERS": "* @example/platform\n*.md\nAGENTS.md @example/leads\n",
    },
)


@RULE.reads(Repository)
def check(repository: Repository) -> Iterator[Finding]:
    owners = repository.owners
    if any(each.file.endswith(OWNERS_FILES) for each in repository.unreadable):
        return
    # An editor's general settings matter here only if they list servers.
    general = {
        config.document.file
        for config in repository.configs
        if config.host.general_settings and not config.servers
    }
    files = [path for path in repository.files if path not in general]
    files += [name for name in (SETTINGS_FILE, BASELINE_FILE) if (repository.root / name).exists()]
    if owners is None:
        if files:
            message = "No set-up file has a code owner: there is no CODEOWNERS."
            fix = "Write this file, with a line for each of them."
            yield RULE.finding(Place(OWNERS_FILES[0]), None, message, fix=fix)
        return
    for path in [*files, *([owners.file] if owners.file in OWNERS_FILES else [])]:
        owned, line = owners.last_match(path)
        if line is None:
            message = "This file has no code owner: no line of CODEOWNERS matches it."
            yield RULE.finding(Place(path, 1), None, message)
        elif not owned:
            message = "This file has no code owner: the last line that matches it names nobody."
            yield RULE.finding(Place(path, 1), None, message, other_place=Place(owners.file, line))
