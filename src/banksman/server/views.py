"""Devices and rooms as a model sees them, with all that a device wrote redacted."""

import asyncio
import time

from banksman.errors import Refusal
from banksman.fleet import ReadsBookings, Status
from banksman.fleet.protocols import capability
from banksman.guard.callers import Caller
from banksman.server.request import Json
from banksman.server.results import present
from banksman.server.tools.base import BOOLEAN, INTEGER, STRING, array, choice, shape
from banksman.service.directory import Entry
from banksman.service.services import Services
from banksman.service.writes.action import DeviceWrites
from banksman.times import iso

IN_CALL = choice("yes", "no", "unknown")
HEALTH = choice("ok", "degraded", "offline", "unknown")
_STATUS_FIELDS = {
    "device_id": STRING,
    "health": HEALTH,
    "in_call": IN_CALL,
    "model": STRING,
    "firmware": STRING,
    "volume": INTEGER,
    "muted": BOOLEAN,
    "standby": BOOLEAN,
    "power": choice("on", "standby", "warming", "cooling"),
    "uptime_seconds": INTEGER,
    "upgrade": choice("in_progress", "failed"),
    "faults": array(shape("code", "level", code=STRING, level=STRING, message=STRING)),
    "last_seen": STRING,
}
DEVICE_STATUS = shape(
    "device_id", "health", "in_call", room_id=STRING, site=STRING, **_STATUS_FIELDS
)
ROOM_STATUS = shape(
    "room_id",
    "in_call",
    "devices",
    room_id=STRING,
    name=STRING,
    site=STRING,
    in_call=IN_CALL,
    devices=array(shape("device_id", **_STATUS_FIELDS, problem=STRING, actions=array(STRING))),
    bookings=array(shape("start", "end", start=STRING, end=STRING)),
)

_MAX_FAULTS = 10
_MAX_FAULTS_A_ROOM = 40
_MAX_BOOKINGS = 10
_WORST_FIRST = ("critical", "error", "warning", "info")


def status_view(services: Services, entry: Entry, status: Status) -> Json:
    privacy = services.privacy
    faults = sorted(status.faults, key=lambda fault: _WORST_FIRST.index(fault.level))
    last_seen = status.last_seen or (None if status.health == "offline" else time.time())
    return present(
        device_id=entry.id,
        health=status.health,
        in_call=status.in_call,
        model=privacy.optional(status.model, 80),
        firmware=privacy.version(status.firmware),
        volume=status.volume,
        muted=status.muted,
        standby=None if status.power is None else status.power != "on",
        power=status.power if status.power in ("warming", "cooling") else None,
        uptime_seconds=None if status.uptime_seconds is None else int(status.uptime_seconds),
        upgrade=status.upgrade,
        faults=[
            present(
                code=privacy.text(fault.code, 80),
                level=fault.level,
                message=privacy.optional(fault.message, 200),
            )
            for fault in faults[:_MAX_FAULTS]
        ],
        last_seen=iso(last_seen) if last_seen else None,
    )


async def room_view(services: Services, caller: Caller, entries: list[Entry]) -> Json:
    """One device that can't be read doesn't hide the others."""
    room_id = entries[0].device.room
    devices, bookings = await asyncio.gather(
        asyncio.gather(*(_device_in_room(services, caller, entry) for entry in entries)),
        _bookings(services, entries),
    )
    for view in devices:  # a crowded room in trouble must still fit in one result
        del view.get("faults", [])[max(1, _MAX_FAULTS_A_ROOM // len(devices)) :]
    calls = {view["device_id"]: view["in_call"] for view in devices}
    room = services.config.rooms.get(room_id)
    return present(
        room_id=room_id,
        name=room.name if room else None,
        site=entries[0].device.site,
        in_call=await services.directory.call_state(room_id, calls),
        devices=devices,
        bookings=bookings,
    )


async def _device_in_room(services: Services, caller: Caller, entry: Entry) -> Json:
    try:
        view = status_view(services, entry, await services.directory.status(entry))
    except Refusal as refusal:
        view = {"device_id": entry.id, "health": "unknown", "in_call": "unknown"}
        view["problem"] = str(refusal)
    return {**view, "actions": services.part(DeviceWrites).on_offer(caller, entry)}


async def _bookings(services: Services, entries: list[Entry]) -> list[Json] | None:
    for entry in entries:
        if driver := capability(entry.driver, ReadsBookings):
            try:
                found = await services.directory.read(entry, driver.bookings)
            except Refusal:
                return None
            soonest = sorted(found, key=lambda booking: booking.start)[:_MAX_BOOKINGS]
            return [{"start": iso(booking.start), "end": iso(booking.end)} for booking in soonest]
    return None
