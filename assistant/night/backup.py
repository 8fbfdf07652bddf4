"""Automatic backups: a second night file, to which a worker thread appends the same rows."""

import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

from assistant.errors import DamagedNightError, StorageError
from assistant.night.store import Row, Store
from assistant.paths import get_user_directory


def get_backup_path(night_path: Path) -> Path:
    """The name includes a hash of the full path, so nights with one name in different directories stay apart."""
    resolved_path = night_path.resolve()
    return get_user_directory("backups") / f"{resolved_path.stem[:40]}-{zlib.crc32(bytes(resolved_path)):08x}.db"


class Backup:
    """Rows come from memory, so damage to the night's file never reaches the backup.

    A failed write does not interrupt play: the rows are queued, and written with the next ones.
    """

    def __init__(self, night_path: Path, existing_rows: list[Row]) -> None:
        self._night_path = night_path.resolve()
        self._store: Store | None = None
        self._unsubmitted_rows = existing_rows
        self._unwritten_rows: list[Row] = []  # accessed by the worker only
        self._worker = ThreadPoolExecutor(1, "backup")
        self.submit_rows()

    def add_row(self, row: Row) -> None:
        self._unsubmitted_rows.append(row)

    def submit_rows(self) -> None:
        rows, self._unsubmitted_rows = self._unsubmitted_rows, []
        self._worker.submit(self._write_rows, rows)

    def close(self) -> None:
        self.submit_rows()
        self._worker.shutdown()
        if self._store:
            self._store.close()

    def _write_rows(self, rows: list[Row]) -> None:
        self._unwritten_rows += rows
        if self._unwritten_rows:
            with suppress(StorageError, OSError):
                self._store = self._store or self._open_store()
                self._store.append_rows(self._unwritten_rows)
                self._unwritten_rows = []

    def _open_store(self) -> Store:
        """Continue the existing backup if it is a prefix of the night. Otherwise keep it under a numbered name."""
        path = get_backup_path(self._night_path)
        with suppress(DamagedNightError):
            store = Store(path, is_writable=True)
            try:
                stored_rows = list(store.iter_rows())
            except StorageError:
                store.close()
                raise
            if stored_rows == self._unwritten_rows[: len(stored_rows)]:
                del self._unwritten_rows[: len(stored_rows)]
                return store
            store.close()
        numbered_paths = (path.with_stem(f"{path.stem} ({number})") for number in count(1))
        path.rename(next(candidate for candidate in numbered_paths if not candidate.exists()))
        return Store(path, is_writable=True)
