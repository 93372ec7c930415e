"""News of changes, committed with the change itself, which every process reads in order."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from banksman.store.database import Serial, Transaction, metadata

KEEP_SECONDS = 3600
BATCH = 1000

events = sa.Table(
    "events",
    metadata,
    sa.Column("seq", Serial, primary_key=True),
    sa.Column("at", sa.Double, nullable=False),
    sa.Column("topic", sa.Text, nullable=False),
    sa.Column("data", sa.JSON, nullable=False),
    sqlite_autoincrement=True,
)
_INSERT = events.insert()
_FOLLOWING = (
    events.select().where(events.c.seq > sa.bindparam("after")).order_by(events.c.seq).limit(BATCH)
)


@dataclass(frozen=True, slots=True)
class Event:
    """`data` has `room` and `device` wherever the news concerns one."""

    seq: int
    at: float
    topic: str
    data: dict[str, Any]


def publish(transaction: Transaction, topic: str, **data: Any) -> None:
    transaction.connection.execute(_INSERT, {"at": transaction.now, "topic": topic, "data": data})
    transaction.published = True


def last_seq(transaction: Transaction) -> int:
    return transaction.connection.scalar(sa.select(sa.func.max(events.c.seq))) or 0


def following(transaction: Transaction, after: int) -> list[Event]:
    return [Event(*row) for row in transaction.connection.execute(_FOLLOWING, {"after": after})]


def forget_old(transaction: Transaction) -> None:
    transaction.connection.execute(
        events.delete().where(events.c.at < transaction.now - KEEP_SECONDS)
    )
