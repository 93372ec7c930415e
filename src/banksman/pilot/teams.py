"""Who had the assistant, and who is there for comparison."""

from collections.abc import Sequence
from pathlib import Path

from banksman.errors import InputError
from banksman.pilot.exports import account_name
from banksman.pilot.report import GROUPS, Group
from banksman.pilot.values import label_key
from banksman.tables import Row, read_table

MAX_PEOPLE = 10_000
GROUP_HEADINGS = ["arm", "cohort", "pilot", "team"]
# A roster may also hold people's names, which no export uses, so these come first.
_ACCOUNT_HEADINGS = [
    f"{forge} {word}"
    for forge in ("github", "gitlab", "")
    for word in ("login", "username", "user name", "handle", "account", "")
    if forge or word
]
_WORDS: dict[str, Group] = {
    **dict.fromkeys(["pilot", "treated", "treatment", "yes", "true", "1"], "pilot"),
    **dict.fromkeys(["comparison", "control", "no", "false", "0"], "comparison"),
}


def read_teams(path: Path, pilot_teams: Sequence[str] = ()) -> dict[str, Group]:
    """Each account's group."""
    table = read_table(
        path,
        required=["author", "group"],
        aliases={
            "author": [*_ACCOUNT_HEADINGS, "user", "member", "person", "name"],
            "group": GROUP_HEADINGS,
        },
    )
    if len(table.rows) > MAX_PEOPLE:
        raise InputError(f"This lists more than the limit of {MAX_PEOPLE:,} people.", file=path)

    teams: dict[str, Group] = {}
    for row, group in zip(table.rows, groups_of(table.rows, path, pilot_teams), strict=True):
        author = account_name(row.cells["author"])
        if not author:
            raise InputError("The author is empty.", file=path, line=row.number)
        if teams.setdefault(author, group) != group:
            raise InputError(f"{author} is in both groups.", file=path, line=row.number)
    for group in GROUPS:
        if group not in teams.values():
            raise InputError(f"Nobody is in the {group} group.", file=path)
    return teams


def groups_of(rows: Sequence[Row], path: Path, pilot_teams: Sequence[str]) -> list[Group]:
    """Read the `group` column, which may hold teams' names if `pilot_teams` picks from them."""
    names = {label_key(row.cells["group"]) for row in rows}
    words = dict(_WORDS)
    if pilot_teams and not names <= set(GROUPS):
        chosen = {label_key(team) for team in pilot_teams}
        if absent := chosen - names:
            raise InputError(
                f"No row has the team {min(absent)!r}. The teams are: {', '.join(sorted(names))}.",
                file=path,
            )
        words = {name: "pilot" if name in chosen else "comparison" for name in names if name}
    elif len(names) == 2 and "pilot" in names:
        words.update({name: "comparison" for name in names - words.keys() if name})

    for row in rows:
        if label_key(row.cells["group"]) not in words:
            raise InputError(
                f"The group is {row.cells['group']!r}. Write pilot or comparison, "
                "or name the teams that had the assistant with --treated.",
                file=path,
                line=row.number,
            )
    return [words[label_key(row.cells["group"])] for row in rows]
