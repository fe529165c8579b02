"""The schema. Times are whole seconds since 1970. A change here needs a migration."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    TypeDecorator,
    text,
)


class Foreign(TypeDecorator[str]):
    """Text from outside. PostgreSQL refuses NUL, and both databases refuse lone surrogates."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.encode(errors="replace").decode().replace("\0", "?")


# Ids sort by time only if they sort by their bytes, whatever the database's language.
_ID = String().with_variant(String(collation="C"), "postgresql")


def _required(name: str, sort: Any) -> Column[Any]:
    return Column(name, sort, nullable=False)


def _partial_index(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))


def _message_key() -> Column[str]:
    return Column("id", _ID, ForeignKey("messages.id", ondelete="CASCADE"), primary_key=True)


metadata = MetaData()

# One narrow row for each scanned item. Ids sort by time. Only kept items have a campaign.
messages = Table(
    "messages",
    metadata,
    Column("id", _ID, primary_key=True),
    _required("received_at", BigInteger),
    _required("origin", String),
    _required("kind", String),
    _required("outcome", String),
    Column("category", String),
    Column("score", Double),
    _required("sender", Foreign),
    _required("subject", Foreign),
    _required("searchable", Foreign),
    _required("actions", String),
    Column("campaign", String),
    Column("priority", Double),
    Column("label", String),
    Column("decided_with", _ID),
    Column("quarantine", String),
    Column("release_began_at", BigInteger),
    _partial_index("messages_by_campaign", "campaign", "id", where="campaign IS NOT NULL"),
    _partial_index("messages_by_label", "label", "id", where="label IS NOT NULL"),
    _partial_index("messages_by_quarantine", "quarantine", "id", where="quarantine IS NOT NULL"),
)

contents = Table(
    "contents",
    metadata,
    _message_key(),
    _required("result", LargeBinary),
    _required("envelope", LargeBinary),
    _required("original", LargeBinary),
)

# One row for each campaign that has copies waiting for a decision.
queue = Table(
    "queue",
    metadata,
    Column("campaign", String, primary_key=True),
    _required("newest", _ID),
    _required("copies", Integer),
    _required("priority", Double),
    Index("queue_by_priority", "priority", "newest"),
)

# The items that someone looked at. Their copies only take the label.
decisions = Table(
    "decisions",
    metadata,
    _message_key(),
    _required("label", String),
    _required("decided_at", BigInteger),
)

trends = Table(
    "trends",
    metadata,
    Column("day", Integer, primary_key=True, autoincrement=False),
    Column("outcome", String, primary_key=True),
    Column("category", String, primary_key=True),
    _required("number", BigInteger),
)

# What each sorted message says of its sender. It outlives the message. The id is a decision's,
# or else the digest of a message that `adapt` was given.
senders = Table(
    "senders",
    metadata,
    Column("id", String, primary_key=True),
    _required("digest", String),
    _required("address", Foreign),
    _required("legitimate", Integer),
    _required("visit", LargeBinary),
    _required("noted_at", BigInteger),
)

# What must happen only once: a campaign's notification, the answer to a report.
claims = Table(
    "claims",
    metadata,
    Column("purpose", String, primary_key=True),
    Column("key", Foreign, primary_key=True),
    _required("party", Foreign),
    _required("claimed_at", BigInteger),
    Index("claims_by_party", "purpose", "party", "claimed_at"),
)

audit = Table(
    "audit",
    metadata,
    Column("id", Integer, primary_key=True),
    _required("at", BigInteger),
    _required("actor", Foreign),
    _required("action", String),
    _required("detail", Foreign),
)
