"""Figures in words, the same in the terminal and on the page."""

import math
from collections.abc import Sequence

from banksman.pilot.report import Change, Interval, Measure, Report

GENERATED = "Generated data: these teams and their requests are made up."
HEADERS = ["", "Pilot", "Comparison", "Difference", "95% interval"]
_LEFT_OUT = {
    "duplicates": "repeated",
    "bots": "by bots",
    "not_in_teams": "by people outside the teams",
    "outside_dates": "outside the dates",
    "unmerged": "not merged",
    "impossible_dates": "merged before they were opened",
    "no_outcome": "with no value",
}


def figure(value: float, *, signed: bool = False) -> str:
    """About three significant digits, and never an exponent."""
    value = round(value, 9)
    if value == 0:
        return "0"
    places = max(0, 2 - math.floor(math.log10(abs(value))))
    text = f"{value:{'+' if signed else ''},.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text


def level(measure: Measure, value: float | None) -> str:
    return "unknown" if value is None else f"{figure(value)} {measure.unit}".strip()


def signed(measure: Measure, value: float) -> str:
    if not measure.relative:
        return figure(value, signed=True)
    return f"{round(value):+,}" if round(value) else "0"


def difference(measure: Measure, value: float) -> str:
    return f"{signed(measure, value)} {'points' if measure.relative else measure.unit}".strip()


def span(measure: Measure, interval: Interval) -> str:
    return f"{signed(measure, interval[0])} to {signed(measure, interval[1])}"


def movement(measure: Measure, change: Change) -> str:
    if change.before is None and change.after is None:
        return "not in the data"
    text = f"{level(measure, change.before)} to {level(measure, change.after)}"
    if change.change is None:
        return text
    return f"{text} ({signed(measure, change.change)}{'%' if measure.relative else ''})"


def table_rows(measures: Sequence[Measure]) -> list[list[str]]:
    return [
        [
            measure.label,
            movement(measure, measure.pilot),
            movement(measure, measure.comparison),
            "" if measure.did is None else difference(measure, measure.did),
            "" if measure.interval is None else span(measure, measure.interval),
        ]
        for measure in measures
    ]


def notes(report: Report) -> list[str]:
    """What the figures rest on."""
    pilot, comparison = report.counts["pilot"], report.counts["comparison"]
    left_out = [f"{count:,} {_LEFT_OUT[why]}" for why, count in report.left_out.items() if count]
    return [
        _pre_trend(report),
        f"Counted: pilot {pilot['before']:,} before and {pilot['after']:,} after, "
        f"comparison {comparison['before']:,} and {comparison['after']:,}.",
        f"Left out: {', '.join(left_out) or 'nothing'}.",
    ]


def _pre_trend(report: Report) -> str:
    trend, outcome = report.pre_trend, report.outcome
    if trend.did is None or trend.interval is None:
        return "There is too little from before the start to check that the groups moved together."
    finding = "moved apart" if trend.status == "apart" else "showed no clear sign of moving apart"
    return (
        f"Before the start, the groups {finding}: {difference(outcome, trend.did)} "
        f"({span(outcome, trend.interval)})."
    )
