"""Which test of the base is which test now, and what became of its assertions."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator

from banksman.check.change.cases import PYTHON, Assertion, Case, Strength
from banksman.check.change.outcomes import Outcome, is_implied, judged, values
from banksman.check.change.python_cases import python_cases

_RENAME_LIKENESS = 0.6
_MAY_ASSERT = re.compile(r"_?(?:check|ensure|validate)")


def read_cases(file: str, text: str) -> list[Case]:
    if file.endswith(PYTHON):
        return python_cases(file, text)
    from banksman.check.change.javascript_cases import javascript_cases  # slow to import

    return javascript_cases(file, text)


class Comparison:
    """The cases of every changed test file, so that a test may move from one to another."""

    def __init__(self, old: list[Case], new: list[Case], renamed: dict[str, str]) -> None:
        self.pairs: list[tuple[Case, Case]] = []
        self.gone, self.added = list(old), list(new)
        self._pair_by(lambda case: (renamed.get(case.place.file, case.place.file), case.name))
        self._pair_by(lambda case: (_short_name(case), case.body))
        self._pair_by(lambda case: case.body)
        self._pair_by_likeness()
        self._pair_by(_short_name)
        before, after = _assertions_in_use(old), _assertions_in_use(new)
        self._no_fewer = {each for each in before if after[each] >= before[each]}
        self._new_helpers = {_short_name(c) for c in new if not c.is_test and c.assertions}

    def _pair_by(self, key: Callable[[Case], Hashable]) -> None:
        waiting: dict[Hashable, list[Case]] = {}
        for case in self.added:
            waiting.setdefault((case.is_test, key(case)), []).append(case)
        for case in self.gone:
            if matching := waiting.get((case.is_test, key(case))):
                self.pairs.append((case, matching.pop(0)))
        self._forget_paired()

    def _pair_by_likeness(self) -> None:
        words = {case: set(re.findall(r"\w+", case.body)) for case in self.gone + self.added}

        def likeness(one: Case, other: Case) -> float:
            if one.assertions and one.assertions == other.assertions:
                return 1
            shared = len(words[one] & words[other]) / (len(words[one] | words[other]) or 1)
            return shared if one.calls & other.calls or not one.calls else 0

        waiting = [case for case in self.added if case.is_test]
        for case in self.gone:
            best = max(waiting, key=lambda other: likeness(case, other), default=None)
            if case.is_test and best and likeness(case, best) >= _RENAME_LIKENESS:
                self.pairs.append((case, best))
                waiting.remove(best)
        self._forget_paired()

    def _forget_paired(self) -> None:
        paired = {case for pair in self.pairs for case in pair}
        self.gone = [case for case in self.gone if case not in paired]
        self.added = [case for case in self.added if case not in paired]

    def lives_on(self, case: Case) -> bool:
        """Whether a test that is gone was split up, or merged into others."""
        return bool(case.assertions) and self._no_fewer.issuperset(case.assertions)

    def outcomes(self, old: Case, new: Case) -> Iterator[Outcome]:
        yield from _kept_in_name_only(old, new)
        lost = [each for each in _without(old, new) if each.strength > Strength.NOTHING]
        gained = _without(new, old)
        unmatched = []
        for before in lost:
            namesakes = [each for each in gained if each.subject == before.subject]
            if namesakes:
                after = max(namesakes, key=lambda each: each.strength)
                gained.remove(after)
                yield from judged(before, after)
            elif before not in self._no_fewer:  # otherwise it moved
                unmatched.append(before)
        # A new, firm assertion of another kind may do the work of several old ones.
        rewritten = any(each.strength >= Strength.PARTIAL for each in gained)
        rewritten |= any(map(_MAY_ASSERT.match, new.calls - old.calls))
        delegates = (new.calls - old.calls) & self._new_helpers
        for before in unmatched:
            # What is left was rewritten, perhaps around a renamed variable.
            alike = [each for each in gained if each.expected == before.expected]
            if gained:
                after = (alike or gained)[0]
                gained.remove(after)
                yield from judged(before, after)
            elif not delegates and not is_implied(before, old, new):
                doubtful = rewritten or before in new.assertions  # a repeat may have been idle
                yield Outcome("rewritten" if doubtful else "removed", before)


def _without(case: Case, other: Case) -> list[Assertion]:
    """Repeats count: one line may check a state both before and after a step."""
    return list((Counter(case.assertions) - Counter(other.assertions)).elements())


def _kept_in_name_only(old: Case, new: Case) -> Iterator[Outcome]:
    """Assertions that read as they did, while the code around them changed their meaning."""
    for before in dict.fromkeys(old.assertions):
        kept = [each for each in new.assertions if each == before]
        if not kept:
            continue
        was, now = (values(case.variables.get(before.expected, "")) for case in (old, new))
        if was and now and was != now:
            yield Outcome("changed", before, kept[0])
        elif not before.conditional and all(each.conditional for each in kept):
            yield Outcome("conditional", before, kept[0])


def _assertions_in_use(cases: list[Case]) -> Counter[Assertion]:
    """A test that is renamed so that it isn't collected looks like a helper, but none calls it."""
    called = {name for case in cases for name in case.calls}
    in_use = [case for case in cases if case.is_test or _short_name(case) in called]
    return Counter(assertion for case in in_use for assertion in case.assertions)


def _short_name(case: Case) -> str:
    separator = "." if case.place.file.endswith(PYTHON) else " > "
    return case.name.rpartition(separator)[2]
