"""Pull requests, read from what GitHub, GitLab and spreadsheets export."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from banksman.errors import InputError
from banksman.files import read_text
from banksman.pilot.values import DateOrder, DateReader, is_blank, read_count
from banksman.tables import MissingColumns, parse_table
from banksman.text import printable, shortened

MAX_BYTES = 500_000_000
GITHUB_COMMAND = (
    "gh pr list --state all --limit 10000 "
    "--json number,title,url,author,state,createdAt,mergedAt,additions,deletions,reviews"
)
GITLAB_COMMAND = 'glab api --paginate "projects/:id/merge_requests?state=all&per_page=100"'

# Where each field is in JSON: gh's spelling first, then GitHub's REST API's and GitLab's.
_PATHS = {
    "author": ["author.login", "user.login", "author.username", "author", "user"],
    "created_at": ["createdAt", "created_at"],
    "merged_at": ["mergedAt", "merged_at", "pull_request.merged_at"],
    "closed_at": ["closedAt", "closed_at"],
    "first_review_at": ["firstReviewAt", "first_review_at"],
    "number": ["number", "iid"],
    "title": ["title"],
    "url": ["html_url", "web_url", "url"],
    "state": ["state"],
    "additions": ["additions"],
    "deletions": ["deletions"],
    "size": ["size"],
    "bot": ["author.is_bot", "user.type", "author.bot"],
    "revert": ["revert"],
}
_HEADINGS = {
    "author": ["author login", "author username", "user login", "login", "username", "user"],
    "created_at": [
        *("created at utc", "created", "created on", "created date"),
        *("opened at", "opened"),
    ],
    "merged_at": ["merged at utc", "merged on", "merged date", "merge date", "merged"],
    "closed_at": ["closed at utc", "closed on", "closed date"],
    "first_review_at": ["first reviewed at", "first review", "reviewed at"],
    "number": ["iid", "mr iid", "pr number", "pr", "id"],
    "url": ["html url", "web url", "link"],
    "state": ["status"],
    "additions": ["lines added"],
    "deletions": ["lines deleted", "lines removed"],
    "size": ["lines changed", "lines"],
    "bot": ["is bot", "author is bot", "user type"],
    "revert": ["is revert"],
}
_REQUIRED = ["author", "created_at", "merged_at"]
_DATES = ["created_at", "merged_at", "closed_at", "first_review_at"]
_YES = {"true", "yes", "y", "1", "x"}
_NEVER = "0001-01-01"  # what older versions of gh print for null
_JSON_START = re.compile(r"\s*(\[\s*([\[{\]]|$)|\{)")
_NUMBER_DECORATION = re.compile(r"^[#!]|[.,]0+$")  # a data frame with gaps writes 23 as 23.0
_SPACE = re.compile(r"\s*")
# gh doesn't mark a reviewer as a bot, and CSV marks nobody, so names count too.
_BOT_NAME = re.compile(
    r"app/.*|.*\[bot\]|.*[-_]bot|(project|group)_\d+_bot.*|dependabot|renovate|github-actions"
    r"|copilot|copilot-pull-request-reviewer|copilot-swe-agent|coderabbitai|gemini-code-assist"
)
_DEFAULT_LIMITS = {30: "gh lists by default", 1000: "a GitHub search can return"}


@dataclass(frozen=True, slots=True)
class PullRequest:
    author: str
    created_at: datetime
    merged_at: datetime | None = None
    first_review_at: datetime | None = None
    number: str = ""
    title: str = ""
    url: str = ""
    size: int | None = None
    is_open: bool = False
    is_bot: bool = False
    is_revert: bool | None = None
    """What the export itself says, if it has such a column."""


@dataclass
class Export:
    requests: list[PullRequest] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class _Record:
    position: int
    fields: Mapping[str, str]


def account_name(text: str) -> str:
    return printable(text).removeprefix("@").casefold()


def read_exports(paths: Sequence[Path], order: DateOrder | None = None) -> Export:
    export = Export()
    for path in paths:
        text = read_text(path, max_bytes=MAX_BYTES)
        if not text.strip():
            raise InputError("This file is empty. Did the command that wrote it fail?", file=path)
        is_json = path.suffix.lower() == ".json" or bool(_JSON_START.match(text))
        records = _json_records(text, path) if is_json else _table_records(text, path)
        if records and not any(record.fields.get("created_at") for record in records):
            raise _lacks(["created_at"], path)
        requests = list(_requests(records, path, order, is_json=is_json))
        export.requests += requests
        undated = sum(
            record.fields.get("state", "").lower() == "merged" and request.merged_at is None
            for record, request in zip(records, requests, strict=True)
        )
        if undated and not any(request.merged_at for request in requests):
            raise _lacks(["merged_at"], path, "It is empty, even for merged requests.")
        if undated:
            export.warnings.append(
                f"{path.name} has no merge date for {undated:,} of its merged requests, "
                "so they are left out as unmerged."
            )
        if is_json and len(records) in _DEFAULT_LIMITS:
            export.warnings.append(
                f"{path.name} holds exactly {len(records):,} requests, which is as many as "
                f"{_DEFAULT_LIMITS[len(records)]}. It may have been cut short."
            )
    return export


def _lacks(names: Sequence[str], path: Path, detail: str = "") -> InputError:
    fields = " or ".join(
        name if name == "author" else f"{_PATHS[name][0]} ({name})" for name in names
    )
    return InputError(
        f"This export has no {fields} field. {detail}".strip() + "\n"
        f"From GitHub, export with:\n  {GITHUB_COMMAND}\n"
        f"From GitLab:\n  {GITLAB_COMMAND}",
        file=path,
    )


def _table_records(text: str, path: Path) -> list[_Record]:
    optional = ["author_username", *(name for name in _PATHS if name not in _REQUIRED)]
    try:
        table = parse_table(
            text, file=path, required=_REQUIRED, optional=optional, aliases=_HEADINGS
        )
    except MissingColumns as error:
        raise _lacks(error.names, path, error.message) from error
    # GitLab's CSV has both, and its "Author" is a full name.
    if "author_username" in table.columns:
        for row in table.rows:
            row.cells["author"] = row.cells["author_username"]
    return [_Record(row.number, row.cells) for row in table.rows]


def _json_records(text: str, path: Path) -> list[_Record]:
    items = [item for page in _json_pages(text, path) for item in _items(page, path)]
    # A search may return issues among the pull requests.
    if any("pull_request" in item for item in items):
        items = [item for item in items if "pull_request" in item]

    keys = {key for item in items for key in item}
    routes = [
        (name, route.split("."))
        for name, choices in _PATHS.items()
        for route in choices
        if route.split(".")[0] in keys
    ]
    records = [_Record(index, _fields(item, routes)) for index, item in enumerate(items, start=1)]
    missing = [name for name in _REQUIRED if not any(name in each.fields for each in records)]
    if records and missing:
        raise _lacks(missing, path)
    return records


def _json_pages(text: str, path: Path) -> Iterator[Any]:
    """`--paginate` prints one JSON value after another, as does `--jq`."""
    decoder = json.JSONDecoder()
    position = 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        try:
            page, position = decoder.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            message = f"This is not valid JSON: {error.msg}. Was it edited, or cut short?"
            raise InputError(message, file=path, line=error.lineno) from error
        except (RecursionError, ValueError) as error:
            message = "This JSON is nested too deeply, or holds too long a number."
            raise InputError(message, file=path) from error
        yield page


def _items(page: Any, path: Path, depth: int = 0) -> Iterator[dict[str, Any]]:
    if isinstance(page, list) and depth < 3:
        for item in page:
            yield from _items(item, path, depth + 1)
    elif not isinstance(page, dict):
        raise InputError("Expected a list of pull requests, each a JSON object.", file=path)
    elif isinstance(page.get("items"), list):
        yield from _items(page["items"], path, depth + 1)
    elif "message" in page and "title" not in page:
        message = shortened(str(page["message"]), 200)
        raise InputError(f"This holds an error from the API: {message}", file=path)
    else:
        yield page


def _fields(item: dict[str, Any], routes: Sequence[tuple[str, list[str]]]) -> dict[str, str]:
    fields: dict[str, str] = {}
    for name, route in routes:
        holder = item if len(route) == 1 else item.get(route[0])
        if not fields.get(name) and isinstance(holder, dict) and route[-1] in holder:
            value = holder[route[-1]]
            fields[name] = str(value).strip() if isinstance(value, str | int | float) else ""
    if isinstance(reviews := item.get("reviews"), list):
        author = account_name(fields.get("author", ""))
        fields["first_review_at"] = min(_review_times(reviews, author), default="")
    return fields


def _review_times(reviews: list[Any], author: str) -> Iterator[str]:
    for review in reviews:
        if not isinstance(review, dict):
            continue
        account = review.get("author") or review.get("user")
        reviewer = account_name(str(account.get("login"))) if isinstance(account, dict) else ""
        time = review.get("submittedAt") or review.get("submitted_at")
        if time and reviewer != author and not _BOT_NAME.fullmatch(reviewer):
            yield str(time)


def _requests(
    records: Sequence[_Record], path: Path, order: DateOrder | None, *, is_json: bool
) -> Iterator[PullRequest]:
    dates = DateReader((each.fields.get(name, "") for each in records for name in _DATES), order)
    for record in records:
        try:
            yield _request(record.fields, dates)
        except ValueError as error:
            if is_json:
                raise InputError(f"Request {record.position:,}: {error}", file=path) from error
            raise InputError(str(error), file=path, line=record.position) from error


def _request(fields: Mapping[str, str], dates: DateReader) -> PullRequest:
    def has_time(name: str) -> bool:
        text = fields.get(name, "")
        return not is_blank(text) and not text.startswith(_NEVER)

    if not has_time("created_at"):
        raise ValueError("The date of creation is empty.")
    author = account_name(fields.get("author", ""))
    state = fields.get("state", "").lower()
    is_ended = has_time("merged_at") or has_time("closed_at")
    return PullRequest(
        author=author,
        created_at=dates(fields["created_at"]),
        merged_at=dates(fields["merged_at"]) if has_time("merged_at") else None,
        first_review_at=dates(fields["first_review_at"]) if has_time("first_review_at") else None,
        number=_NUMBER_DECORATION.sub("", fields.get("number", "")),
        title=fields.get("title", ""),
        url=fields.get("url", ""),
        size=_size(fields),
        is_open=not is_ended and state in {"", "open", "opened", "draft", "locked"},
        is_bot=fields.get("bot", "").lower() in {"bot", *_YES} or bool(_BOT_NAME.fullmatch(author)),
        is_revert=fields["revert"].lower() in _YES if "revert" in fields else None,
    )


def _size(fields: Mapping[str, str]) -> int | None:
    for names in (["additions", "deletions"], ["size"]):
        if texts := [fields[name] for name in names if not is_blank(fields.get(name, ""))]:
            return sum(map(read_count, texts))
    return None
