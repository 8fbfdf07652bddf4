"""A night file: an append-only log in SQLite."""

import math
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from assistant.errors import DamagedNightError, StorageError
from assistant.files import create_missing_file_error

FORMAT_VERSION = 2  # an older file is stamped with this before its first new row; see also `serialization`
PAGE_SIZE = 4096
APPLICATION_ID = int.from_bytes(b"DeAs")
_SCHEMA = f"""
PRAGMA page_size = {PAGE_SIZE};
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE entries (
    id INTEGER PRIMARY KEY, time REAL NOT NULL, kind TEXT NOT NULL,
    events TEXT NOT NULL, hands TEXT NOT NULL, state TEXT NOT NULL, crc INTEGER NOT NULL
);
COMMIT;
"""
# A night of format 1 gains this table with its first row of evidence.
_EVIDENCE_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS evidence (
        id INTEGER PRIMARY KEY, hand INTEGER, time REAL NOT NULL, clock REAL NOT NULL,
        records TEXT NOT NULL, crc INTEGER NOT NULL
    )""",
    "CREATE INDEX IF NOT EXISTS evidence_by_hand ON evidence (hand) WHERE hand IS NOT NULL",
)
_SELECT = "SELECT id, time, kind, events, hands, state, crc FROM entries"
_INSERT = "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)"
_SELECT_LAST_ID = "SELECT coalesce(max(id), 0) FROM entries"
_SPARSE_FILTER = f"WHERE hands != '' OR state != '' OR kind IN ('undo', 'redo') OR id = ({_SELECT_LAST_ID})"


class Row(NamedTuple):
    """`events` is authoritative. `hands` and `state` are derived from it, and avoid replaying a long night.

    In an undo or a redo, `events` is the name of the device that made it, or empty for the laptop.
    """

    id: int
    time: float
    kind: str
    events: str = ""
    hands: str = ""
    state: str = ""

    @property
    def crc(self) -> int:
        return zlib.crc32(f"{self.id}{self.time}{self.kind}{self.events}{self.hands}{self.state}".encode())


class EvidenceRow(NamedTuple):
    """`time` is the wall clock and `clock` the referee's. A row with a `hand` number repeats all that still holds."""

    hand: int | None
    time: float
    clock: float
    records: str

    @property
    def crc(self) -> int:
        return zlib.crc32(f"{self.hand}{self.time}{self.clock}{self.records}".encode())


def _connect(path: Path | str, timeout: float = 5) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=timeout, isolation_level=None, check_same_thread=False)


class Store:
    """Allows one writer and any number of readers. If `path` is None, the log is in memory.

    With `is_sparse`, for reading many nights quickly, only the rows that are read are verified.
    """

    def __init__(
        self, path: Path | None, *, is_writable: bool, is_durable: bool = True, is_sparse: bool = False
    ) -> None:
        self.path = path
        self.is_sparse = is_sparse
        self._is_writable = is_writable
        self._sync_mode = "FULL" if is_durable else "OFF"
        self._is_in_wal_mode = self._needs_flush = self._needs_checkpoint = self._has_evidence = False
        self._format_version = FORMAT_VERSION
        self._lock: sqlite3.Connection | None = None
        if path and not path.is_file() and (path.exists() or not is_writable):
            raise create_missing_file_error(path)
        last_checkpointed_id = self._read_last_checkpointed_id()
        with self._convert_errors():
            self._db = _connect(path.absolute() if path else ":memory:")  # a bare name could be taken for a URI
        # Closing would merge a leftover WAL into the file, which must not change until `iter_rows` has verified it.
        self._db.setconfig(sqlite3.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, True)
        try:
            with self._convert_errors():
                self._initialize_file(last_checkpointed_id)
        except StorageError:
            self.close()
            raise

    def _read_last_checkpointed_id(self) -> int:
        """Return the last ID in the main file alone if a WAL lies beside it, and otherwise 0."""
        if not (self.path and self.path.exists()):
            return 0
        path = self.path.resolve()
        with suppress(OSError, sqlite3.Error):
            if Path(f"{path}-wal").stat().st_size:
                if not path.stat().st_size:  # SQLite would delete the WAL
                    raise self.create_damaged_error()
                with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as main_file:
                    return int(main_file.execute(_SELECT_LAST_ID).fetchone()[0])
        return 0

    def _initialize_file(self, last_checkpointed_id: int) -> None:
        is_empty = not self._execute_pragma("page_count")
        if not (is_empty and self._is_writable):
            self._verify_file()
            if self._db.execute(_SELECT_LAST_ID).fetchone()[0] < last_checkpointed_id:
                raise self.create_damaged_error()  # the WAL is left over from an earlier copy, and hides newer rows
        if self.path and self._is_writable:
            # The operating system releases this lock when the process exits, so it never goes stale.
            lock = _connect(self._lock_path, timeout=0)
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE;")
            self._lock = lock
            self._execute_pragma(f"synchronous = {self._sync_mode}")
            self._execute_pragma("fullfsync = ON")
        if is_empty:
            self._db.executescript(_SCHEMA)

    def _verify_file(self) -> None:
        if self._execute_pragma("application_id") != APPLICATION_ID:
            raise DamagedNightError("{path}: not a night's file", path=self.path)
        self._format_version = self._db.execute("PRAGMA user_version").fetchone()[0]
        if self._format_version > FORMAT_VERSION:
            raise StorageError(
                "{path}: saved by a newer version of dealer-assistant; upgrade to open it", path=self.path
            )
        if self._format_version < 1 or not (self.is_sparse or self._execute_pragma("quick_check(1)") == "ok"):
            raise self.create_damaged_error()

    def iter_rows(self) -> Iterator[Row]:
        """If the store is sparse, yield only the last row and those with hands, a snapshot, an undo or a redo."""
        with self._convert_errors():
            cursor = self._db.execute(f"{_SELECT} {_SPARSE_FILTER * self.is_sparse} ORDER BY id")
            for expected_id, (*fields, crc) in enumerate(cursor, 1):
                row = Row(*fields)
                if (row.id != expected_id and not self.is_sparse) or row.crc != crc:
                    raise self.create_damaged_error()
                yield row
        self._db.setconfig(sqlite3.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, False)

    def read_row(self, row_id: int) -> Row:
        with self._convert_errors():
            values = self._db.execute(f"{_SELECT} WHERE id = ?", (row_id,)).fetchone()
        if self.is_sparse and (not values or Row(*values[:-1]).crc != values[-1]):
            raise self.create_damaged_error()
        return Row(*values[:-1])

    def begin_writing(self) -> None:
        """Start the WAL, which takes several flushes. This modifies the file, so `iter_rows` must verify it first."""
        if not self._is_writable:
            raise StorageError("{path}: opened for reading only", path=self.path)
        if not self._is_in_wal_mode:
            with self._convert_errors():
                self._execute_pragma("journal_mode = WAL")
            self._is_in_wal_mode = self._needs_flush = True
            self.flush()

    def append_row(self, row: Row, flush: bool = True) -> None:
        """Append `row` durably. Without `flush`, it survives a crash but possibly not a power failure.

        `row.id` is the primary key, so an append by an outdated writer fails.
        """
        self.begin_writing()
        with self._convert_errors():
            self._execute_pragma(f"synchronous = {self._sync_mode if flush else 'NORMAL'}")
            if self._format_version < FORMAT_VERSION:
                self._execute_pragma(f"user_version = {FORMAT_VERSION}")
                self._format_version = FORMAT_VERSION
            self._db.execute(_INSERT, (*row, row.crc))
        self._needs_flush = not flush
        if self._needs_checkpoint:
            self.run_checkpoint()

    def append_evidence(self, row: EvidenceRow) -> None:
        """Append `row`. It survives a crash, and a power failure too once a later entry has been flushed."""
        self.begin_writing()
        with self._convert_errors():
            self._execute_pragma("synchronous = " + ("NORMAL" if self._sync_mode == "FULL" else "OFF"))
            with self._db:
                self._db.execute("BEGIN")
                for statement in (
                    () if self._has_evidence else (*_EVIDENCE_SCHEMA, f"PRAGMA user_version = {FORMAT_VERSION}")
                ):
                    self._db.execute(statement)
                self._db.execute("INSERT INTO evidence VALUES (NULL, ?, ?, ?, ?, ?)", (*row, row.crc))
        self._format_version, self._has_evidence = FORMAT_VERSION, True

    def read_evidence(self, hand_number: int | None = None) -> list[EvidenceRow]:
        """Return the rows from the deal of `hand_number` to the next deal, or by default those since the last deal.

        If one of them is damaged, return none: the entries do not depend on them.
        """
        with self._convert_errors():
            if not self._db.execute("SELECT 1 FROM sqlite_schema WHERE name = 'evidence'").fetchone():
                return []
            select_id = "SELECT {}(id) FROM evidence INDEXED BY evidence_by_hand WHERE hand IS NOT NULL AND {}"
            (first_id,) = self._db.execute(select_id.format("max", "coalesce(hand = ?, 1)"), (hand_number,)).fetchone()
            if first_id is None and hand_number is not None:
                return []
            (next_id,) = self._db.execute(select_id.format("min", "id > ?"), (first_id or 0,)).fetchone()
            rows = self._db.execute(
                "SELECT hand, time, clock, records, crc FROM evidence WHERE id >= ? AND id < ? ORDER BY id",
                (first_id or 0, next_id or math.inf),
            ).fetchall()
        return (
            [EvidenceRow(*row[:-1]) for row in rows]
            if all(EvidenceRow(*row[:-1]).crc == row[-1] for row in rows)
            else []
        )

    def append_rows(self, rows: Iterable[Row]) -> None:
        """Append `rows` in one transaction, without starting a WAL. For backups and recovered nights."""
        with self._convert_errors(), self._db:
            self._db.execute("BEGIN")
            self._execute_pragma(f"user_version = {FORMAT_VERSION}")
            self._db.executemany(_INSERT, ((*row, row.crc) for row in rows))

    def flush(self) -> None:
        """Commit a write that changes nothing, because SQLite flushes only on commit."""
        if self._needs_flush:
            with self._convert_errors():
                self._execute_pragma(f"synchronous = {self._sync_mode}")
                self._execute_pragma(f"user_version = {self._format_version}")
            self._needs_flush = False
        if self._needs_checkpoint:
            self.run_checkpoint()

    def run_checkpoint(self) -> None:
        """Copy the WAL into the main file, so that a copy of that file alone is up to date.

        If a reader or a full disk prevents it, the next `append_row` or `flush` retries.
        """
        self._needs_checkpoint = True
        with suppress(sqlite3.Error):  # the entries are safe in the log either way
            is_busy, frame_count, copied_count = self._db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
            self._needs_checkpoint = is_busy or copied_count < frame_count

    def close(self) -> None:
        if self._is_in_wal_mode:
            with suppress(sqlite3.Error):  # a reader may have the file open
                self._execute_pragma("busy_timeout = 0")
                self._execute_pragma("journal_mode = DELETE")
        self._db.close()
        if self._lock:
            self._lock.close()
            self._lock = None
            with suppress(OSError):
                self._lock_path.unlink()

    def create_damaged_error(self) -> DamagedNightError:
        return DamagedNightError("{path}: the file is damaged; it has been left as it is", path=self.path)

    @property
    def _lock_path(self) -> Path:
        assert self.path
        return Path(f"{self.path.resolve()}-lock")

    def _execute_pragma(self, text: str) -> object:
        row = self._db.execute(f"PRAGMA {text}").fetchone()
        return row and row[0]

    @contextmanager
    def _convert_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise self._convert_error(error) from error

    def _convert_error(self, error: Exception) -> StorageError:
        path = self.path
        match getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF:
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_ERROR:
                return self.create_damaged_error()
            case sqlite3.SQLITE_NOTADB:
                return DamagedNightError("{path}: not a night's file", path=path)
            case sqlite3.SQLITE_BUSY:
                return StorageError("{path}: open in another copy of the program", path=path)
            case sqlite3.SQLITE_CONSTRAINT:
                return StorageError("{path}: changed by another copy of the program", path=path)
            case sqlite3.SQLITE_CANTOPEN:
                return StorageError(
                    "{path}: cannot be opened; check that its folder exists and may be written to", path=path
                )
            case sqlite3.SQLITE_READONLY:
                return StorageError("{path}: the file or its folder may not be written to", path=path)
            case sqlite3.SQLITE_FULL:
                return StorageError("{path}: the disk is full; free some space and enter it again", path=path)
            case sqlite3.SQLITE_IOERR:
                return StorageError("{path}: the disk refused the write, and may be full", path=path)
        return StorageError("{location}: {cause}", location=path, cause=error)
