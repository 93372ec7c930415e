"""A fresh look at a device, and at whether its room is in use."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass

from banksman.config.root import Config
from banksman.errors import Refusal
from banksman.fleet import InCall, Status
from banksman.guard import windows
from banksman.guard.rooms import RoomState, room_call_state
from banksman.service.directory import Entry
from banksman.service.services import Services


@dataclass(frozen=True, slots=True)
class Survey:
    services: Services
    entry: Entry
    reading: Status | Refusal
    mates_calls: list[InCall]

    async def room(self, now: float, *, with_paired: bool) -> RoomState:
        """`with_paired` counts the calls of the devices that restart when this one does."""
        entry, reading, directory = self.entry, self.reading, self.services.directory
        calls = list(self.mates_calls)
        if entry.driver.takes_calls:
            calls.append(_call_state(reading))
        if directory.may_have_unlisted_mates(entry):
            calls.append("unknown")
        if with_paired and isinstance(reading, Status) and reading.paired_with:
            paired = directory.paired(entry, reading)
            calls += await _call_states(self.services, filter(None, paired))
            if None in paired:
                calls.append("unknown")
        config, site = self.services.config, entry.device.site
        return RoomState(
            room=entry.device.room,
            in_call=room_call_state(calls),
            in_window=windows.is_open(config.sites.get(site or ""), now),
            window_opens=window_opens(config, site, now),
        )


async def survey(services: Services, entry: Entry) -> Survey:
    mates = [mate for mate in await services.directory.room(entry.device.room) if mate != entry]
    reading, calls = await asyncio.gather(read(services, entry), _call_states(services, mates))
    return Survey(services, entry, reading, calls)


async def read(services: Services, entry: Entry) -> Status | Refusal:
    try:
        status = await services.directory.status(entry)
    except Refusal as refusal:
        return refusal
    if status.health == "offline":
        return Refusal(
            "device-offline",
            f"{entry.id} is offline, so nothing can be sent to it. If get_peripherals lists "
            "a port that powers it, power_cycle_port may bring it back.",
        )
    return status


def window_opens(config: Config, site_name: str | None, now: float) -> str | None:
    """In the site's time. None while it is open."""
    site = config.sites.get(site_name or "")
    if site is None or windows.is_open(site, now):
        return None
    opens = windows.next_change(site, now)
    return windows.site_time(site, opens) if opens else None


async def _call_states(services: Services, entries: Iterable[Entry]) -> list[InCall]:
    readings = await asyncio.gather(*(read(services, e) for e in entries if e.driver.takes_calls))
    return [_call_state(reading) for reading in readings]


def _call_state(reading: Status | Refusal) -> InCall:
    return reading.in_call if isinstance(reading, Status) else "unknown"
