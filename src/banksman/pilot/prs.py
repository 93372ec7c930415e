"""A pilot's effect on pull requests."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime, time, timedelta

import numpy as np

from banksman.pilot import bootstrap, verdict
from banksman.pilot.bootstrap import Floats, Sample
from banksman.pilot.exports import Export, PullRequest
from banksman.pilot.report import (
    CELLS,
    GROUPS,
    PERIODS,
    Cell,
    Direction,
    Group,
    Measure,
    Point,
    PreTrend,
    Report,
    Revert,
    by_group,
    measure_of,
    pre_trend_of,
)
from banksman.pilot.selection import Selection, select
from banksman.pilot.wording import difference
from banksman.text import counted

_HOUR = timedelta(hours=1)
_WEEK = timedelta(weeks=1)

Requests = Mapping[Cell, list[PullRequest]]
Reading = Callable[[PullRequest], float | None]


def analyse(
    export: Export,
    teams: Mapping[str, Group],
    start: datetime,
    *,
    since: date | None = None,
    until: date | None = None,
    seed: int = 0,
) -> Report:
    chosen = select(export.requests, teams, start, since=since, until=until)
    resampler = _Resampler(chosen, seed)
    merged = chosen.merged
    can_see_reverts = all(
        any(request.title or request.is_revert is not None for request in cell)
        for cell in merged.values()
    )
    measures = {
        "time_to_merge": resampler.time_to_merge(merged),
        "time_to_first_review": resampler.median(
            merged, _hours_to_review, "Median time to first review", "h", "lower"
        ),
        "throughput": resampler.throughput(),
        "size": resampler.median(merged, lambda each: each.size, "Median lines changed", "", None),
        "reverts": resampler.revert_share(is_known=can_see_reverts),
    }
    pre_trend = _pre_trend(chosen, resampler)
    with_open = _with_open_requests(chosen, resampler)
    revert_counts = {cell: len(chosen.reverts[cell]) for cell in CELLS}
    counts = {cell: len(merged[cell]) for cell in CELLS}
    return Report(
        scope=(
            f"{sum(counts.values()):,} merged requests, opened from {chosen.first.date()} to "
            f"{chosen.end.date() - timedelta(days=1)}. The pilot started on {start.date()}."
        ),
        conclusion=verdict.on_requests(
            verdict.Evidence(
                speed=measures["time_to_merge"],
                speed_with_open=with_open,
                reverts=measures["reverts"],
                revert_counts=revert_counts,
                counts=counts,
                fewest_authors=min(resampler.active.values()),
                weeks=chosen.weeks("after"),
                pre_trend=pre_trend,
            )
        ),
        measures=measures,
        pre_trend=pre_trend,
        series=_weekly(chosen),
        counts=by_group(counts),
        left_out=chosen.left_out,
        warnings=[*export.warnings, *_warnings(chosen, export, teams, with_open)],
        reverts=_listed_reverts(chosen) if can_see_reverts else None,
    )


def _hours_to_merge(request: PullRequest) -> float:
    if request.merged_at is None:
        return math.inf
    return (request.merged_at - request.created_at) / _HOUR


def _hours_to_review(request: PullRequest) -> float | None:
    if request.first_review_at is None or request.first_review_at < request.created_at:
        return None
    return (request.first_review_at - request.created_at) / _HOUR


class _Resampler:
    """Takes every measure over the same resamples of authors."""

    def __init__(self, chosen: Selection, seed: int) -> None:
        self._chosen = chosen
        names: dict[Group, set[str]] = {group: set() for group in GROUPS}
        for cell in CELLS:
            requests = chosen.merged[cell] + chosen.still_open[cell]
            names[cell[0]].update(request.author for request in requests)
            names[cell[0]].update(author for _, author in chosen.reverts[cell])
        self._columns = {
            name: column for group in GROUPS for column, name in enumerate(sorted(names[group]))
        }
        self._weights = bootstrap.draw_weights({each: len(names[each]) for each in GROUPS}, seed)
        authors = {cell: [request.author for request in chosen.merged[cell]] for cell in CELLS}
        self._merged = {cell: self._count(cell, authors[cell]) for cell in CELLS}
        self.active = {cell: len(set(authors[cell])) for cell in CELLS}

    def time_to_merge(self, requests: Requests) -> Measure:
        return self.median(requests, _hours_to_merge, "Median time to merge", "h", "lower")

    def median(
        self, requests: Requests, read: Reading, label: str, unit: str, better: Direction | None
    ) -> Measure:
        levels, authors = {}, {}
        for cell in CELLS:
            readings = ((self._columns[each.author], read(each)) for each in requests[cell])
            sample = Sample.of([(who, value) for who, value in readings if value is not None])
            levels[cell] = bootstrap.medians(sample, self._weights[cell[0]])
            authors[cell] = sample.author_count
        return _measure(levels, authors, label, unit, better, relative=True)

    def throughput(self) -> Measure:
        levels = {cell: self._merged[cell] / self._chosen.weeks(cell[1]) for cell in CELLS}
        return _measure(levels, self.active, "Merged a week", "", "higher", relative=True)

    def revert_share(self, *, is_known: bool) -> Measure:
        levels = {}
        for cell in CELLS:
            reverts = self._count(cell, (author for _, author in self._chosen.reverts[cell]))
            merged = np.where(is_known & (self._merged[cell] > 0), self._merged[cell], np.nan)
            levels[cell] = 100 * reverts / merged
        return _measure(levels, self.active, "Reverts per 100 merged", "", "lower", relative=False)

    def _count(self, cell: Cell, authors: Iterable[str]) -> Floats:
        sample = Sample.of([(self._columns[author], 1) for author in authors])
        return bootstrap.totals(sample, self._weights[cell[0]])


def _measure(
    levels: Mapping[Cell, Floats],
    authors: Mapping[Cell, int],
    label: str,
    unit: str,
    better: Direction | None,
    *,
    relative: bool,
) -> Measure:
    return measure_of(
        {cell: float(each[0]) if np.isfinite(each[0]) else None for cell, each in levels.items()},
        label=label,
        unit=unit,
        relative=relative,
        better=better,
        interval=bootstrap.interval(levels, authors, relative=relative),
    )


def _pre_trend(chosen: Selection, resampler: _Resampler) -> PreTrend:
    # Halved by requests rather than by days, so that one stray old request can't empty a half.
    times = sorted(each.created_at for group in GROUPS for each in chosen.merged[group, "before"])
    middle = times[len(times) // 2]
    halves: dict[Cell, list[PullRequest]] = {cell: [] for cell in CELLS}
    for group in GROUPS:
        for request in chosen.merged[group, "before"]:
            halves[group, "before" if request.created_at < middle else "after"].append(request)
    return pre_trend_of(resampler.time_to_merge(halves))


def _with_open_requests(chosen: Selection, resampler: _Resampler) -> Measure | None:
    """Time to merge, if each open request turns out slower than every merged one."""
    if not any(chosen.still_open[group, "after"] for group in GROUPS):
        return None
    return resampler.time_to_merge(
        {cell: chosen.merged[cell] + chosen.still_open[cell] for cell in CELLS}
    )


def _weekly(chosen: Selection) -> list[Point]:
    """Weeks are counted from the start, so that none straddles it."""
    hours: dict[tuple[Group, int], list[float]] = defaultdict(list)
    for (group, _), requests in chosen.merged.items():
        for request in requests:
            week = (request.created_at - chosen.start) // _WEEK
            hours[group, week].append(_hours_to_merge(request))
    medians = {key: statistics.median(values) for key, values in hours.items()}
    weeks = [week for _, week in medians]
    return [
        Point(
            label=str((chosen.start + week * _WEEK).date()),
            period="before" if week < 0 else "after",
            pilot=medians.get(("pilot", week)),
            comparison=medians.get(("comparison", week)),
        )
        for week in range(min(weeks), max(weeks) + 1)
    ]


def _listed_reverts(chosen: Selection) -> list[Revert]:
    return [
        Revert(group, period, str(each.created_at.date()), each.number, each.title, each.url)
        for group in GROUPS
        for period in reversed(PERIODS)  # the pilot's latest matter most, so they come first
        for each, _ in chosen.reverts[group, period]
    ]


def _warnings(
    chosen: Selection, export: Export, teams: Mapping[str, Group], with_open: Measure | None
) -> Iterable[str]:
    if with_open:
        pilot, comparison = (len(chosen.still_open[group, "after"]) for group in GROUPS)
        outlook = "unknown" if with_open.did is None else difference(with_open, with_open.did)
        yield (
            f"Still open at the end: {counted(pilot, 'request')} of the pilot group and "
            f"{comparison:,} of the comparison group. Slow requests finish last, so leaving these "
            f"out flatters the later period. If they all prove slow, the difference is {outlook}."
        )
    if all(request.merged_at for request in export.requests):
        yield (
            "The export holds only merged requests. Any that were still open at the end are "
            "missing, which flatters the later period. Export every state."
        )
    merged = [request for cell in chosen.merged.values() for request in cell]
    if all(
        each.merged_at and each.merged_at.time() == each.created_at.time() == time()
        for each in merged
    ):
        yield "The export has dates without times, so time to merge is known only to the day."
    if absent := len(teams.keys() - {request.author for request in export.requests}):
        yield (
            f"The export has nothing from {counted(absent, 'account')} in the teams file. "
            "Check the spelling there."
        )
