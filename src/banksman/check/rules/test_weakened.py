from collections import defaultdict
from collections.abc import Iterator

from banksman.check.change.cases import Case
from banksman.check.change.change import Change
from banksman.check.engine import Rule
from banksman.check.findings import Finding, Place, Severity, listed
from banksman.check.rules._examples import price_test
from banksman.text import shortened

RULE = Rule(
    name="test-weakened",
    severity="error",
    summary="A test deleted or skipped, or an assertion removed or loosened",
    why="The quickest way to make a test pass is to ask less of it. Python (pytest, unittest) and "
    "JavaScript or TypeScript (Jest, Vitest, Mocha, node:test) are read. A test that is renamed, "
    "moved, split or reformatted is no finding. One that is deleted along with the code that it "
    "called, or replaced by a new test of the same code, is a warning, as is an assertion that "
    "goes while a different one arrives, is put under a condition, or loses its `await`.",
    fix="Restore it and mend the code. If the test was wrong, ignore this with the reason.",
    base=price_test("assert price(200, discount=10) == 180"),
    before=price_test("assert price(200, discount=10) is not None"),
    after=price_test("assert price(200, discount=10) == 180", name="test_ten_percent_off"),
)


@RULE.reads(Change)
def check(change: Change) -> Iterator[Finding]:
    yield from _deleted(change)
    skipped: dict[tuple[Place, str], list[str]] = defaultdict(list)
    for old, new in change.tests.pairs:
        # Swapping one kind of skip for another is not a new skip.
        if new.is_test and (len(new.skips) > len(old.skips) or _now_always_skipped(old, new)):
            for how in new.skips.keys() - old.skips.keys():
                skipped[Place(new.place.file, new.skips[how]), how].append(new.name)
        if 0 < len(new.rows) < len(old.rows):
            dropped = [shortened(row, 60) for row in old.rows if row not in new.rows]
            message = f"`{new.name}` no longer tries {listed(dropped or ['a repeated row'], 3)}."
            yield RULE.finding(new.place, new.name, message)
        yield from _weaker_assertions(change, old, new)
        yield from _lost_awaits(old, new)
    for (place, how), names in skipped.items():
        verb = "no longer count" if names[1:] else "no longer counts"
        yield RULE.finding(place, names[0], f"{listed(names)} {verb}: skipped by `{how}`.")


def _weaker_assertions(change: Change, old: Case, new: Case) -> Iterator[Finding]:
    for outcome in change.tests.outcomes(old, new):
        was = shortened(outcome.old.text, 100)
        if outcome.kind in ("removed", "rewritten"):
            message = f"`{new.name}` no longer checks `{was}`."
            severity: Severity = "error" if outcome.kind == "removed" else "warning"
            yield RULE.finding(new.place, new.name, message, severity=severity)
        elif outcome.kind == "conditional" and outcome.new:
            message = f"`{new.name}` now checks `{was}` only under a condition."
            place = Place(new.place.file, outcome.new.line)
            yield RULE.finding(place, new.name, message, severity="warning")
        elif outcome.kind == "loosened" and outcome.new:
            message = f"`{new.name}` asks for less than it did with `{was}`."
            yield RULE.finding(Place(new.place.file, outcome.new.line), new.name, message)


def _lost_awaits(old: Case, new: Case) -> Iterator[Finding]:
    for text, line in new.unawaited.items():
        if text in old.awaited and text not in old.unawaited:
            message = f"`{new.name}` no longer waits for `{shortened(text, 100)}`."
            yield RULE.finding(Place(new.place.file, line), new.name, message, severity="warning")


def _now_always_skipped(old: Case, new: Case) -> bool:
    return "skip" in new.skips and "skip" not in old.skips


def _deleted(change: Change) -> Iterator[Finding]:
    tests = change.tests
    for case in tests.gone:
        if not case.is_test or tests.lives_on(case):
            continue
        severity: Severity = "warning"
        expected = {
            word for each in case.assertions for word in case.literals if word in each.expected
        }
        if change.removes_code_of(case):
            message = f"`{case.name}` was deleted, with code that it called."
        elif any(_may_replace(other, case, expected) for other in tests.added):
            message = f"`{case.name}` was deleted. A new test may be meant to replace it."
        else:
            severity, message = "error", f"`{case.name}` was deleted, or is no longer collected."
        # Its old line number would point at some other test now.
        yield RULE.finding(Place(case.place.file), case.name, message, severity=severity)


def _may_replace(new: Case, old: Case, expected: set[str]) -> bool:
    return new.is_test and bool(new.calls & old.calls) and expected <= new.literals
