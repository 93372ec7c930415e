import os
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import unquote

from banksman.check.engine import Rule
from banksman.check.findings import Finding
from banksman.check.prose import NEGATION, Prose, Sentence
from banksman.check.repository import Repository
from banksman.check.scripts import Scripts

_PACKAGE = {"package.json": {"scripts": {"test:unit": "vitest run"}}}

RULE = Rule(
    name="stale-instruction",
    severity="warning",
    summary="An instruction that names a script or a path that doesn't exist",
    why="The assistant tries it, fails, and improvises. Looked up are npm, pnpm, yarn, make and "
    "just commands, paths in backticks, links and `@` imports. Examples, things to be created "
    "and paths that git ignores are left alone. In prompts, skills and agents, which are often "
    "written for any repository, only links are followed.",
    fix="Bring the instruction up to date, or remove it.",
    before={**_PACKAGE, "AGENTS.md": "Run `npm run unit` before you commit.\n"},
    after={**_PACKAGE, "AGENTS.md": "Run `npm run test:unit` before you commit.\n"},
)
_SCRIPT = re.compile(
    r"(?:^|&& |; )(?:(?:npm|pnpm|yarn|bun) run|npm(?= test\b)|(?:pnpm|yarn)(?= \w+:| test\b)"
    r"|(make|just)) (\w[\w:.-]*)(?![\w:.=<*{$/-])(?!.*(?: -C| -f|--prefix))"
)
_PATH = re.compile(r"(?:\./)?(?:\.?\w[\w.-]*/)+(?:\.?\w[\w.-]*)?")
_LINK = re.compile(r"\]\(([^()\s:#?]+)(?:#[^()\s]*)?\)|(?:^|\s)@((?:[\w.-]+/)*[\w.-]+\.md)\b")
_HYPOTHETICAL = re.compile(
    r"\b(?:e\.g|example|such as|like|creat|generat|writ(?:e|es|ten) to|output|sav(?:e|es|ed)\b"
    r"|new\b|remov|delet|renam|former|if\b|optional|would|will\b|branch|add\b)"
)
_STAND_IN = re.compile(r"(?i)path/to|\b(?:foo|bar|my|your|xxx|name|some)(?:\b|_)|\.\.\.|YYYY")
_BUILT = {
    *("node_modules", "dist", "build", "out", "target", "coverage"),
    *(".venv", "venv", ".git", "tmp"),
}


class _Tree:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    @cached_property
    def _listing(self) -> str:
        return "".join(f"/{path}/\n" for path in self._repository.paths)

    def has(self, path: str) -> bool:
        """Anywhere: people often leave out the folders above."""
        return f"/{path.removeprefix('./').strip('/')}/" in self._listing

    def has_exactly(self, path: str) -> bool:
        return os.path.lexists(self._repository.root / path)


@RULE.reads(Repository)
def check(repository: Repository) -> Iterator[Finding]:
    scripts, tree = Scripts(repository), _Tree(repository)
    missing: list[tuple[str, Finding]] = []
    for prose in repository.prose:
        for sentence in prose.sentences:
            paths = list(_broken_links(prose, sentence, tree))
            if prose.kind in ("nearest", "instructions") and _is_meant(sentence):
                yield from _missing_scripts(sentence, scripts)
                paths += _missing_paths(sentence, tree)
            for path in paths:
                found = RULE.finding(sentence.place, None, f"`{path}` doesn't exist.")
                missing.append((posixpath.normpath(prose.folder + path.lstrip("/")), found))
    asked = [path + end for path, _ in missing for end in ("", "/") if not path.startswith("..")]
    ignored = {path.rstrip("/") for path in repository.ignored_by_git(asked)}
    yield from (found for path, found in missing if path not in ignored)


def _is_meant(sentence: Sentence) -> bool:
    words = re.sub(r"`[^`]*`", "", sentence.plain) if sentence.language is None else ""
    about = f"{words} {sentence.heading if 'example' in sentence.heading else ''}"
    return not (NEGATION.search(about) or _HYPOTHETICAL.search(about))


def _missing_scripts(sentence: Sentence, scripts: Scripts) -> Iterator[Finding]:
    for code in sentence.code:
        for runner, name in _SCRIPT.findall(code.strip()):
            is_file = re.search(r"\.[cm]?[jt]sx?$", name)
            is_english = name == "sure"  # as in "make sure"
            if not (is_file or is_english) and not scripts.may_exist(runner or "npm", name):
                holder = {"make": "Makefile", "just": "justfile"}.get(runner, "package.json")
                yield RULE.finding(sentence.place, None, f"No {holder} defines `{name}`.")


def _missing_paths(sentence: Sentence, tree: _Tree) -> Iterator[str]:
    for code in sentence.code:
        words = code.split()
        # In a command, only the script that is run must exist already.
        runs = words[:1] in (["bash"], ["sh"], ["python"], ["python3"], ["node"], ["source"])
        for path in words[1:2] if runs else words[:1]:
            if not _PATH.fullmatch(path) or _STAND_IN.search(path):
                continue
            top = path.removeprefix("./").partition("/")[0]
            if top in _BUILT or "." in top[1:]:  # the second is a host name
                continue
            # `owner/repo` and `text/html` look like paths too.
            is_path = re.search(r"/$|\.[a-z]{1,5}$", path) or tree.has_exactly(top)
            if sentence.language == "" and not (runs or path.startswith("./")):
                continue  # a drawing of a tree, more often than not
            if is_path and not tree.has_exactly(path) and not _is_listed(path, tree):
                yield path


def _is_listed(path: str, tree: _Tree) -> bool:
    """An import leaves the suffix out."""
    return any(tree.has(path + suffix) for suffix in ("", ".py", ".js", ".ts", ".tsx", ".jsx"))


def _broken_links(prose: Prose, sentence: Sentence, tree: _Tree) -> Iterator[str]:
    if sentence.language is not None:
        return
    for link, imported in _LINK.findall(re.sub(r"`[^`]*`", "", sentence.text)):
        path = unquote(link) or (imported if prose.kind == "nearest" else "")
        if not re.fullmatch(r"[\w ./-]+", path) or not re.search(r"[./]", path):
            continue
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(prose.file), path.lstrip("/")))
        if beside.startswith("..") or _STAND_IN.search(path):
            continue
        if not tree.has_exactly(beside) and not tree.has_exactly(prose.folder + path.lstrip("/")):
            yield path
