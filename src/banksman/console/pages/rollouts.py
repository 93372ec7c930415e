"""Rollouts, each as a grid of rooms."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby

from starlette.responses import Response

from banksman.console.visits import NotFound, Section, Visit
from banksman.errors import Refusal
from banksman.guard.rollouts import ACTION, Rollout
from banksman.service.rollouts import standing
from banksman.service.rollouts.standing import Standing
from banksman.service.writes.timing import server_reminder
from banksman.store import rollouts
from banksman.store.database import Transaction

_LISTED = 50
_REFRESH_SECONDS = 5


@contextmanager
def _as_missing() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if refusal.code == "no-such-rollout":
            raise NotFound from None
        raise


async def _list(visit: Visit) -> Response:
    def look(transaction: Transaction) -> list[tuple[Rollout, str]]:
        found = standing.visible(transaction, visit.caller)[:_LISTED]
        return [(each, standing.tally(rollouts.counts(transaction, each.id))) for each in found]

    listed = await visit.services.store.read(look)
    moving = any(rollout.finished_at is None for rollout, _ in listed)
    return visit.render(
        "rollouts.html", refresh=_REFRESH_SECONDS if moving else None, listed=listed
    )


async def _show(visit: Visit) -> Response:
    config = visit.services.config

    def look(transaction: Transaction) -> Standing:
        rollout = standing.find(transaction, visit.caller, visit.path["rollout_id"], own=False)
        return standing.standing_of(transaction, config, rollout)

    with _as_missing():
        found = await visit.services.store.read(look)
    rollout = found.rollout
    return visit.render(
        "rollout.html",
        refresh=_REFRESH_SECONDS if rollout.finished_at is None else None,
        rollout=rollout,
        tally=standing.tally(found.counts),
        waves=[(wave, list(steps)) for wave, steps in groupby(found.steps, lambda s: s.wave)],
        may_stop=rollout.state == "running" and rollout.may_be_stopped_by(visit.caller),
        reminders=server_reminder(config),
    )


async def _stop(visit: Visit) -> Response:
    with _as_missing():
        rollout = await visit.services.store.write(
            lambda tx: standing.stop(tx, visit.caller, visit.path["rollout_id"], own=False)
        )
    return visit.redirect(f"/rollouts/{rollout.id}")


section = Section(
    title="Rollouts",
    home="/rollouts",
    routes=[
        ("GET", "/rollouts", _list),
        ("GET", "/rollouts/{rollout_id}", _show),
        ("POST", "/rollouts/{rollout_id}/stop", _stop),
    ],
    has_tab=lambda services, caller: ACTION in services.config.writes,
)
