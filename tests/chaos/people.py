"""Assistants that ask for changes over MCP and retry what fails, and the person who answers."""

import asyncio
import itertools
import time
from collections import Counter

import httpx2

from tests.chaos.rooms import PORT, ROOMS, WITH_PORTS
from tests.support.servers import NO, YES, Wire

VERSIONS = [f"5.{number}.0" for number in range(10)]
HABITS = ("client retry", "client disconnect", "call after the yes")
_TRY_AGAIN = ("store-down", "store-down-in-doubt", "busy")
_ATTEMPTS = 25
_PATIENCE_SECONDS = 2


class People:
    def __init__(self, random, http, replicas, rooms):
        self._random, self._http, self._replicas, self._rooms = random, http, replicas, rooms
        self._tickets = (f"CHG{number}" for number in itertools.count(1))
        self._versions = itertools.cycle(VERSIONS)
        self.to_commit = set()
        """The habits that the next fitting request is to show."""
        self.committed = Counter()
        self.said_yes = {}
        """By ticket: when the person said yes, and to what arguments."""
        self.told = []
        """Each plan's id and state, as a client was told them."""
        self.replies = 0
        self.going_home = False

    async def make_changes(self):
        while not self.going_home:
            await self._one_change()
            await asyncio.sleep(self._random.uniform(0, 0.3))

    async def roll_out(self):
        random = self._random
        while not self.going_home:
            arguments = {"device_ids": random.sample(ROOMS, 6), "version": next(self._versions)}
            result = await self._request("start_firmware_rollout", arguments)
            if "rollout_id" not in result:
                continue
            named = {"rollout_id": result["rollout_id"]}
            if self._takes_up("call after the yes"):
                self.call(arguments["device_ids"][-1])
            if random.random() < 0.15:
                await asyncio.sleep(random.uniform(0, 1.5))
                await self.ask("stop_rollout", named)
            for _ in range(3):
                reply = await self.ask("get_rollout_status", {**named, "wait_seconds": 2})
                if reply and reply.get("structuredContent", {}).get("finished"):
                    break

    def call(self, room, seconds=None):
        self._rooms.start_call(room)
        seconds = seconds or self._random.uniform(1, 3)
        asyncio.get_running_loop().call_later(seconds, self._rooms.end_call, room)

    async def ask(self, tool, arguments, *, replica=None, **answer):
        """None if no reply came."""
        while not (up := [each for each in self._replicas if each.url and not each.paused]):
            await asyncio.sleep(0.05)
        replica = replica if replica and replica.url else self._random.choice(up)
        wire = Wire(self._http, replica.url or "", {"elicitation": {}})
        request = asyncio.create_task(wire.call(tool, arguments, **answer))
        try:
            # Only a paused server is given up on. Retries to a slow one would swamp a busy machine.
            while not (await asyncio.wait([request], timeout=_PATIENCE_SECONDS))[0]:
                if replica.paused:
                    return None
            reply = request.result()
        except (httpx2.TransportError, ValueError):
            return None
        finally:
            request.cancel()
        self.replies += 1
        return reply

    async def _one_change(self):
        random = self._random
        room = {"device_id": random.choice(ROOMS)}
        match random.choices(["volume", "reboot", "later", "cycle", "port"], [3, 4, 2, 1, 2])[0]:
            case "volume":
                await self._request("set_volume", {**room, "level": random.randrange(101)})
            case "reboot":
                await self._request("reboot_device", room)
            case "later":
                self.call(room["device_id"])
                await self._request("reboot_device", {**room, "when": "idle"})
            case "cycle":
                room = {"device_id": random.choice(ROOMS[len(WITH_PORTS) :])}
                await self._request("power_cycle_port", {**room, "port": "2"})
            case "port":
                room = {"device_id": random.choice(WITH_PORTS)}
                await self._request("power_cycle_port", {**room, "port": PORT})

    async def _request(self, tool, change):
        """Take one change as far as it goes. Whatever gets no clear reply is sent again."""
        ticket, agrees = next(self._tickets), self._random.random() < 0.9
        arguments = {**change, "ticket": ticket, "dry_run": self._random.random() < 0.5}
        answer = {}
        for _ in range(_ATTEMPTS):
            reply = await self._send(tool, arguments, answer)
            if reply is None or "error" in reply or _refusal(reply) in _TRY_AGAIN:
                await asyncio.sleep(0.2)
            elif reply.get("resultType") == "input_required":
                answer = {"state": reply["requestState"], "answer": YES if agrees else NO}
                if agrees:
                    self.said_yes.setdefault(ticket, (time.time(), change))
                    if tool == "reboot_device" and self._takes_up("call after the yes"):
                        self.call(change["device_id"])
            elif arguments["dry_run"] and not _refusal(reply):
                plan_id = reply["structuredContent"]["plan_id"]
                arguments = {**arguments, "plan_id": plan_id, "dry_run": False}
            else:
                return reply.get("structuredContent", {})
        return {}

    async def _send(self, tool, arguments, answer):
        if answer and self._takes_up("client retry"):
            both = (
                self.ask(tool, arguments, replica=each, **answer) for each in self._replicas * 2
            )
            replies = await asyncio.gather(*both)
            # A client that has lost everything but its wish asks afresh.
            afresh = {key: value for key, value in arguments.items() if key != "plan_id"}
            self._note(await self.ask(tool, afresh))
            return [self._note(reply) for reply in replies][0]  # noqa: RUF015
        if answer and "client disconnect" in self.to_commit:
            try:
                async with asyncio.timeout(self._random.uniform(0.005, 0.06)):
                    return self._note(await self.ask(tool, arguments, **answer))
            except TimeoutError:
                self._takes_up("client disconnect")
                return None
        return self._note(await self.ask(tool, arguments, **answer))

    def _note(self, reply):
        if result := (reply or {}).get("structuredContent"):
            self.told.append((result["plan_id"], result["state"]))
        return reply

    def _takes_up(self, habit):
        if habit not in self.to_commit:
            return False
        self.to_commit.remove(habit)
        self.committed[habit] += 1
        return True


def _refusal(reply):
    if "structuredContent" in reply or not reply.get("isError"):
        return None
    return reply.get("_meta", {}).get("banksman/refusal", "unnamed")
