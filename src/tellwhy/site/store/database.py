"""Opening the database, and the transactions that every query runs in."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, make_url
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from tellwhy.core.drafts import create_once
from tellwhy.core.errors import TellwhyError
from tellwhy.core.extras import require_extra
from tellwhy.site.store import migrations

FILE_NAME = "site.db"
_WAIT_SECONDS = 10


class StoreError(TellwhyError):
    """The database is down, full or damaged. The call that failed has changed nothing."""


class Store:
    """An open database. Threads may share one."""

    def __init__(self, engine: Engine, place: str) -> None:
        self._engine, self._place = engine, place
        self._is_sqlite = engine.dialect.name == "sqlite"

    @classmethod
    def open(cls, folder: Path, url: str | None = None) -> "Store":
        """The database at `url`, or else the one in the site's folder, made or upgraded."""
        store = cls(*_postgres(url)) if url else cls(*_sqlite(folder / FILE_NAME))
        with store.writing() as connection:
            migrations.upgrade(connection)
        return store

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A connection for queries that change nothing."""
        try:
            with self._engine.connect() as connection:
                yield connection
        except (DBAPIError, PoolTimeoutError) as error:
            # Later lines, and the chained error, may quote mail.
            cause = str(getattr(error, "orig", error)).partition("\n")[0].rstrip(".")
            raise StoreError(f"Cannot use the database at {self._place}: {cause}.") from None

    @contextmanager
    def writing(self, *, durable: bool = True) -> Iterator[Connection]:
        """One transaction. Unless `durable`, it survives a crash but maybe not a power cut."""
        with self.reading() as connection:
            if self._is_sqlite:
                if connection.info.get("durable") != durable:
                    connection.exec_driver_sql(f"PRAGMA synchronous = {2 if durable else 1}")
                    connection.info["durable"] = durable
                # A transaction that asks for the lock only later fails instead of waiting.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def insert(self, table: Table) -> Any:
        """An INSERT that offers `on_conflict_do_update` and `on_conflict_do_nothing`."""
        if self._is_sqlite:
            return sqlite.insert(table)
        from sqlalchemy.dialects import postgresql

        return postgresql.insert(table)

    def close(self) -> None:
        self._engine.dispose()


def _sqlite(path: Path) -> tuple[Engine, str]:
    try:
        create_once(path, _switch_to_wal)
    except (OSError, sqlite3.Error) as error:
        raise StoreError(f"Cannot make the database at {path}: {error}.") from error
    engine = create_engine(
        URL.create("sqlite", database=str(path)), connect_args={"timeout": _WAIT_SECONDS}
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")

    return engine, str(path)


def _switch_to_wal(draft: Path) -> None:
    """This fails if another server has the file open, so it is done before the file appears."""
    with closing(sqlite3.connect(draft)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")


def _postgres(address: str) -> tuple[Engine, str]:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise TellwhyError("The database must be given as postgresql://USER:PASSWORD@HOST/NAME.")
    patience = {"connect_timeout": "5", "tcp_user_timeout": str(_WAIT_SECONDS * 1000)}
    url = url.set(drivername="postgresql+psycopg", query={**patience, **url.query})
    require_extra("PostgreSQL", "postgres")
    engine = create_engine(url, pool_pre_ping=True, pool_timeout=_WAIT_SECONDS)
    return engine, f"{url.host or 'localhost'}/{url.database or ''}"
