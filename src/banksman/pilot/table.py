"""A pilot's effect on any measure in a table: a regression on means."""

import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from banksman.errors import InputError
from banksman.pilot import verdict
from banksman.pilot.outcomes import read_outcomes, refuse_acceptance_rate
from banksman.pilot.report import (
    CELLS,
    GROUPS,
    Cell,
    Direction,
    Group,
    Measure,
    MoreData,
    Period,
    Point,
    PreTrend,
    Report,
    by_group,
    measure_of,
    pre_trend_of,
)
from banksman.pilot.values import DateOrder, DateReader, DecimalMark, label_key
from banksman.tables import Row, read_table
from banksman.text import counted, shortened

MAX_BYTES = 100_000_000
MIN_UNITS = 4
_ENOUGH_UNITS = 10
_DATE = re.compile(r"\d{1,4}[./-]\d{1,2}[./-]\d{2,4}([ T]\d+:.*)?")


@dataclass(frozen=True)
class Question:
    """Columns, and values in them, as the user named them."""

    group: str
    treated: str
    period: str
    after: Sequence[str]
    outcome: str
    unit: str | None = None
    better: Direction = "lower"


@dataclass(frozen=True, slots=True)
class _Observation:
    group: Group
    period: Period
    when: str
    unit: str
    value: float


def analyse(
    path: Path,
    question: Question,
    *,
    order: DateOrder | None = None,
    mark: DecimalMark | None = None,
) -> Report:
    refuse_acceptance_rate(question.outcome)
    labels = [question.group, question.period, *filter(None, [question.unit])]
    table = read_table(path, required=[*labels, question.outcome], max_bytes=MAX_BYTES)
    outcomes = read_outcomes(table, question.outcome, path, mark)
    for row, _ in outcomes:
        if empty := [column for column in labels if not row.cells[column]]:
            raise InputError(f"{empty[0]} is empty.", file=path, line=row.number)

    observations = _observations(outcomes, question, path, order)
    measure, se = _regress(observations, question)
    periods = _in_order(observations)
    pre_trend = _pre_trend(observations, periods, question)
    weakness, warnings = _doubts(observations, question)
    sides = list(periods.values())
    if "before" in sides[sides.index("after") :] and _are_numbered(list(periods)):
        warnings.append("Some periods count as before, though they follow one named in --after.")

    conclusion = verdict.on_measure(measure, pre_trend, weakness=weakness)
    other = "higher" if question.better == "lower" else "lower"
    conclusion.reasons.append(
        f"This takes {question.better} to be better. If it isn't, pass --better {other}."
    )
    return Report(
        scope=_scope([row for row, _ in outcomes], question, path),
        conclusion=conclusion,
        measures={"outcome": measure},
        pre_trend=pre_trend,
        series=_series(observations, periods),
        counts=by_group(Counter((each.group, each.period) for each in observations)),
        left_out={"no_outcome": len(table.rows) - len(outcomes)},
        warnings=warnings,
        se=se,
    )


def _scope(rows: Sequence[Row], question: Question, path: Path) -> str:
    """Names the comparison's values, among which a mistyped pilot row would otherwise hide."""
    treated = label_key(question.treated)
    others = sorted({label_key(row.cells[question.group]) for row in rows} - {treated})
    return (
        f"{len(rows):,} rows of {path.name}. The pilot group has {question.group} = {treated}, "
        f"and the comparison group has {shortened(', '.join(others), 200)}."
    )


def _observations(
    outcomes: Sequence[tuple[Row, float]], question: Question, path: Path, order: DateOrder | None
) -> list[_Observation]:
    rows = [row for row, _ in outcomes]
    times, after = _periods(rows, question, path, order)
    groups = [label_key(row.cells[question.group]) for row in rows]
    treated = label_key(question.treated)
    _require(question.group, [treated], groups, path)
    _require(question.period, after, times, path)
    observations = [
        _Observation(
            group="pilot" if group == treated else "comparison",
            period="after" if when in after else "before",
            when=when,
            unit=label_key(row.cells[question.unit]) if question.unit else str(row.number),
            value=value,
        )
        for (row, value), group, when in zip(outcomes, groups, times, strict=True)
    ]
    present = {(each.group, each.period) for each in observations}
    if empty := [f"the {cell[0]} group {cell[1]}" for cell in CELLS if cell not in present]:
        message = f"There is no {question.outcome} for {', or for '.join(empty)} the start."
        raise InputError(message, file=path)
    return observations


def _periods(
    rows: Sequence[Row], question: Question, path: Path, order: DateOrder | None
) -> tuple[list[str], list[str]]:
    """Each row's period and those of --after, with dates in one spelling."""
    first_rows = {row.cells[question.period]: row.number for row in reversed(rows)}
    texts = [*reversed(first_rows), *question.after]
    names = {text: label_key(text) for text in texts}
    if any(_DATE.fullmatch(text) for text in texts):
        dates = DateReader(texts, order)
        for text in texts:
            try:
                names[text] = dates(text).isoformat(" ", "minutes")[:16].removesuffix(" 00:00")
            except ValueError as error:
                raise InputError(str(error), file=path, line=first_rows.get(text)) from error
    times = [names[row.cells[question.period]] for row in rows]
    return times, [names[text] for text in question.after]


def _require(column: str, wanted: Sequence[str], values: Sequence[str], path: Path) -> None:
    present = dict.fromkeys(values)
    for value in wanted:
        if value not in present:
            seen = shortened(", ".join(present), 200) or "none"
            message = f"No row with an outcome has {column} = {value}. The values are: {seen}."
            raise InputError(message, file=path)


def _regress(
    observations: Sequence[_Observation], question: Question
) -> tuple[Measure, float | None]:
    """The measure, and the standard error of its difference."""
    from statsmodels.regression.linear_model import OLS

    cells: dict[Cell, list[float]] = defaultdict(list)
    for each in observations:
        cells[each.group, each.period].append(each.value)
    means = {cell: statistics.fmean(values) for cell, values in cells.items()}
    measure = measure_of(means, label=f"Mean {question.outcome}", better=question.better)
    _, units = np.unique([each.unit for each in observations], return_inverse=True)
    if measure.did is None or len(observations) <= len(CELLS) or units.max() == 0:
        return measure, None

    treated = np.array([each.group == "pilot" for each in observations], dtype=float)
    after = np.array([each.period == "after" for each in observations], dtype=float)
    design = np.column_stack([np.ones_like(treated), treated, after, treated * after])
    model = OLS(np.array([each.value for each in observations]), design)
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": units}, use_t=True)
    with np.errstate(invalid="ignore"):  # rounding can leave a zero variance just below zero
        se, (low, high) = fit.bse[-1], fit.conf_int()[-1]
    if not np.isfinite(se):
        return measure, None
    # Rounded, so that noise in the last bits of a perfect fit is not an effect.
    return replace(measure, interval=(round(float(low), 12), round(float(high), 12))), float(se)


def _fewest_units(observations: Sequence[_Observation]) -> tuple[int, Group]:
    units = {(each.group, each.period, each.unit) for each in observations}
    counts = Counter((group, period) for group, period, _ in units)
    cell = min(CELLS, key=lambda cell: counts[cell])
    return counts[cell], cell[0]


def _doubts(
    observations: Sequence[_Observation], question: Question
) -> tuple[MoreData | None, list[str]]:
    count, group = _fewest_units(observations)
    noun = "unit" if question.unit else "row"
    has = (
        f"a single {'treated ' if group == 'pilot' else ''}{noun}"
        if count == 1
        else counted(count, noun)
    )
    warnings = []
    if not question.unit:
        warnings.append(
            "Each row is taken to be independent. If rows share a team, site or person, name that "
            "column with --unit, or the interval can't be relied on."
        )
    if count < MIN_UNITS:
        warnings.append(
            f"The {group} group has {has}, so the interval can't be trusted: anything else that "
            "happened there looks like the assistant's doing."
        )
        return MoreData(None, f"It takes at least {MIN_UNITS} {noun}s in each group."), warnings
    if count < _ENOUGH_UNITS:
        warnings.append(
            f"The {group} group has only {has}, so the interval is somewhat too narrow."
        )
    return None, warnings


def _are_numbered(names: Sequence[str]) -> bool:
    """Whether they differ only in their digits, as dates and "week 7" do."""
    shapes = {re.sub(r"\d+", "0", name) for name in names}
    # Dates are by now year first, but "q4 2025" and "12/2025" would sort by the wrong number.
    return len(shapes) == 1 and not any(re.search(r"\d\D+\d{4}", name) for name in names)


def _in_order(observations: Sequence[_Observation]) -> dict[str, Period]:
    sides = {each.when: each.period for each in observations}
    if _are_numbered(list(sides)):
        names = sorted(sides, key=lambda name: [float(n) for n in re.findall(r"\d+", name)])
    else:
        names = sorted(sides, key=lambda name: sides[name] == "after")
    return {name: sides[name] for name in names}


def _pre_trend(
    observations: Sequence[_Observation], periods: dict[str, Period], question: Question
) -> PreTrend:
    earlier = [name for name, side in periods.items() if side == "before"]
    second_half = set(earlier[len(earlier) // 2 :])
    halves = [
        replace(each, period="after" if each.when in second_half else "before")
        for each in observations
        if each.period == "before"
    ]
    is_testable = _fewest_units(halves)[0] >= MIN_UNITS
    return pre_trend_of(_regress(halves, question)[0] if is_testable else None)


def _series(observations: Sequence[_Observation], periods: dict[str, Period]) -> list[Point]:
    values = defaultdict(list)
    for each in observations:
        values[each.group, each.when].append(each.value)
    means = {key: statistics.fmean(each) for key, each in values.items()}
    return [
        Point(name, side, *(means.get((group, name)) for group in GROUPS))
        for name, side in periods.items()
    ]
