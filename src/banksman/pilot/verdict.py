"""From intervals to helped, hurt or can't tell yet.

"Helped" is the claim that ends up on a slide, so every known way of being fooled can withhold it.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from banksman.pilot.bootstrap import MIN_AUTHORS
from banksman.pilot.report import Cell, Conclusion, Measure, MoreData, PreTrend, Verdict
from banksman.pilot.wording import difference, figure, movement, span
from banksman.text import counted

UNDECIDED: Verdict = "can't tell yet"
SMALLEST_WORTH_SEEING = 0.1
"""As a share of the earlier level. Without a floor, a null result would ask for endless data."""
# An effect of 2.8 standard errors is found four times in five, and a 95% interval is 3.92 wide.
_WIDTHS_TO_DETECT = 2.8 / 3.92
_WORRYING_RATIO = 1.5
_WORRYING_EXCESS = 3


@dataclass(frozen=True)
class Evidence:
    speed: Measure
    speed_with_open: Measure | None
    reverts: Measure
    revert_counts: Mapping[Cell, int]
    counts: Mapping[Cell, int]
    fewest_authors: int
    weeks: float
    pre_trend: PreTrend


def on_measure(
    measure: Measure,
    pre_trend: PreTrend,
    *,
    weakness: MoreData | None = None,
    weeks: float | None = None,
) -> Conclusion:
    """`weakness` says why the interval, if there is one, can't carry a verdict."""
    reasons = [
        f"{measure.label} went from {movement(measure, measure.pilot)} in the pilot group, "
        f"and from {movement(measure, measure.comparison)} in the comparison group."
    ]
    if measure.did is None:
        advice = "A change from zero has no percentage. Export times as well as dates."
        return Conclusion(UNDECIDED, reasons, MoreData(None, advice))
    found = f"The difference is {difference(measure, measure.did)}"
    if weakness or measure.interval is None:
        reasons.append(f"{found}, but there is too little to say how much of that is chance.")
        advice = "Add more people, or more time on both sides of the start."
        return Conclusion(UNDECIDED, reasons, weakness or MoreData(None, advice))

    found += f", and could plausibly be anything from {span(measure, measure.interval)}"
    if not measure.clearly:
        reasons.append(f"{found}. That includes no effect at all.")
        return Conclusion(UNDECIDED, reasons, _more_data(measure, weeks))
    reasons.append(f"{found}. Chance alone is an unlikely cause.")
    if pre_trend.status == "apart" and (pre_trend.did or 0) * measure.did > 0:
        reasons.append("But the groups were already moving apart that way before the start.")
        advice = "More of the same won't tell. Compare with a group that kept step beforehand."
        return Conclusion(UNDECIDED, reasons, MoreData(None, advice))
    return Conclusion("helped" if measure.clearly == measure.better else "hurt", reasons)


def on_requests(evidence: Evidence) -> Conclusion:
    weakness = None
    if evidence.fewest_authors < MIN_AUTHORS:
        weakness = MoreData(
            None,
            f"It takes at least {MIN_AUTHORS} authors in each group and period, "
            f"and one has {evidence.fewest_authors}.",
        )
    speed = on_measure(evidence.speed, evidence.pre_trend, weakness=weakness, weeks=evidence.weeks)
    reasons = [*speed.reasons, _about_reverts(evidence)]

    if speed.verdict == UNDECIDED:
        if evidence.reverts.clearly == "higher" and _reverts_worry(evidence):
            return Conclusion("hurt", reasons)
        return Conclusion(UNDECIDED, reasons, speed.more_data)

    with_open = evidence.speed_with_open
    if with_open and with_open.clearly != evidence.speed.clearly:
        reasons.append("The result would not stand if the requests that are still open prove slow.")
        advice = "Export again once those requests are settled, and set --until to this last day."
        return Conclusion(UNDECIDED, reasons, MoreData(None, advice))
    if speed.verdict == "helped" and (doubt := _doubt_from_reverts(evidence)):
        return Conclusion(UNDECIDED, reasons, doubt)
    return Conclusion(speed.verdict, reasons)


def _reverts_worry(evidence: Evidence) -> bool:
    """Reverts are rare, so a rise matters well before an interval can prove it."""
    reverts = evidence.reverts
    if reverts.did is None or (reverts.pilot.change or 0) <= 0:
        return False
    seen = evidence.revert_counts["pilot", "after"]
    excess = round(reverts.did / 100 * evidence.counts["pilot", "after"], 6)
    is_large = seen >= _WORRYING_RATIO * (seen - excess)
    return excess >= _WORRYING_EXCESS and (is_large or reverts.clearly == "higher")


def _about_reverts(evidence: Evidence) -> str:
    if evidence.reverts.did is None:
        return "Reverts are unknown, because the export has no titles."
    counts = evidence.revert_counts
    text = (
        f"Reverts went from {counts['pilot', 'before']:,} to {counts['pilot', 'after']:,} in the "
        f"pilot group, against {counts['comparison', 'before']:,} to "
        f"{counts['comparison', 'after']:,} in the comparison group."
    )
    if not _reverts_worry(evidence):
        return text
    if evidence.reverts.clearly == "higher":
        return f"{text} The pilot's rise is more than chance would explain."
    return f"{text} The pilot's rise could be chance, but it could also cancel any gain in speed."


def _doubt_from_reverts(evidence: Evidence) -> MoreData | None:
    if evidence.reverts.did is None:
        return MoreData(None, "Export again with titles, so that reverts can be counted.")
    if not _reverts_worry(evidence):
        return None
    if evidence.reverts.clearly == "higher":
        advice = (
            "The pilot is faster and breaks more. More data won't weigh that: read the reverts."
        )
        return MoreData(None, advice)
    return _more_data(evidence.reverts, evidence.weeks)


def _more_data(measure: Measure, weeks: float | None) -> MoreData:
    """An interval narrows with the square root of the data."""
    earlier = 100 if measure.relative else abs(measure.pilot.before or 0)
    target = max(abs(measure.did or 0), SMALLEST_WORTH_SEEING * earlier)
    if measure.interval is None or target == 0:
        return MoreData(None, "There is no difference yet whose size could be tested.")
    factor = (_WIDTHS_TO_DETECT * (measure.interval[1] - measure.interval[0]) / target) ** 2
    size = difference(measure, target).removeprefix("+")
    if factor <= 1:
        return MoreData(
            None, f"There is enough data to see a difference of {size}, and none shows."
        )
    factor = math.ceil(factor * 2) / 2 if factor < 3 else math.ceil(factor)
    advice = (
        f"It would take roughly {figure(factor)} times as much data to see a difference of {size}"
    )
    if weeks is None:
        return MoreData(factor, f"{advice}.")
    return MoreData(
        factor,
        f"{advice}: that many times the people, or at best "
        f"{counted(math.ceil(weeks * (factor - 1)), 'more week')} and as much more history.",
    )
