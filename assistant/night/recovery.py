"""Recovering a damaged night into a new file. The damaged file and its sidecar files are only read."""

import glob
import os
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from assistant.errors import StorageError
from assistant.files import create_missing_file_error
from assistant.night.backup import get_backup_path
from assistant.night.carving import carve_database, carve_journal, carve_wal, split_pages
from assistant.night.ledger import find_lost_hands
from assistant.night.night import Night
from assistant.night.reconstruction import reconstruct_log
from assistant.night.store import Row, Store

MAX_FILE_BYTES = 512 << 20


@dataclass(frozen=True, slots=True)
class RecoveryReport:
    """`lost_hands` are numbers up to `last_hand`. Whether anything followed `last_entry_time` cannot be known."""

    hand_count: int
    last_hand: int
    lost_hands: list[int]
    unreadable_entry_count: int
    backup_entry_count: int
    last_entry_time: datetime

    def format_lines(self, translate: Callable[[str], str] = str) -> list[str]:
        lines = [translate("Hands recovered: {count}.").format(count=self.hand_count)]
        if self.backup_entry_count:
            lines.append(translate("Entries taken from the backup: {count}.").format(count=self.backup_entry_count))
        if self.lost_hands:
            template = translate("Missing hands: {numbers}. The balances include their payments.")
            lines.append(template.format(numbers=_format_ranges(self.lost_hands)))
        if self.unreadable_entry_count:
            template = translate("Unreadable entries: {count}. An undo or a correction among them may be missing.")
            lines.append(template.format(count=self.unreadable_entry_count))
        template = translate("The night now ends after hand {number}, at {time}. Anything entered later is missing.")
        return [*lines, template.format(number=self.last_hand, time=self.last_entry_time.isoformat(" ", "seconds"))]


def recover_night(damaged_path: Path, output_path: Path) -> RecoveryReport:
    for suffix in ("", "-wal", "-journal"):  # SQLite would apply a deleted file's sidecars to the new file
        if os.path.lexists(existing_path := f"{output_path}{suffix}"):
            raise StorageError("{path}: already exists; name a new file", path=existing_path)
    if not output_path.parent.is_dir():
        raise StorageError("{path}: no such directory", path=output_path.parent)
    if not damaged_path.is_file():
        raise create_missing_file_error(damaged_path)
    rows_by_id, backup_entry_count = _collect_rows(damaged_path)
    try:
        rows = reconstruct_log(rows_by_id)
    except ValueError as error:  # the checksum matched, so these are the events as they were written
        raise StorageError(
            "{path}: saved by a newer version of dealer-assistant; upgrade to open it", path=damaged_path
        ) from error
    if not rows:
        raise StorageError("{path}: no entry of a night could be recovered", path=damaged_path)
    with TemporaryDirectory(dir=output_path.parent, prefix=".recover-") as directory:
        temporary_path = Path(directory, "night.db")
        with closing(Store(temporary_path, is_writable=True)) as store:
            store.append_rows(rows)
        with Night(temporary_path, is_writable=False) as night:
            table, hands = night.table, night.get_hands()
        output_path.touch(exist_ok=False)
        temporary_path.replace(output_path)
    return RecoveryReport(
        hand_count=sum(hand.record is not None for hand in hands),
        last_hand=table.hands_played,
        lost_hands=find_lost_hands(table, hands),
        unreadable_entry_count=max(rows_by_id) - len(rows_by_id),
        backup_entry_count=backup_entry_count,
        last_entry_time=datetime.fromtimestamp(rows[-1].time),
    )


def choose_output_path(damaged_path: Path, directory: Path) -> Path:
    names = (f"{damaged_path.stem[:60]} recovered{f' ({number})' * (number > 1)}.db" for number in count(1))
    return next(directory / name for name in names if not any(directory.glob(f"{glob.escape(name)}*")))


def _collect_rows(damaged_path: Path) -> tuple[dict[int, Row], int]:
    """Return the rows of the file, its WAL, its journal and its backup, and how many only the backup has."""
    pages = split_pages(_read_file(damaged_path))
    rows_by_id = _index_rows(carve_database(pages))
    resolved_path = damaged_path.resolve()
    _merge_rows(rows_by_id, carve_wal(_read_file(Path(f"{resolved_path}-wal")), pages))
    _merge_rows(rows_by_id, carve_journal(_read_file(Path(f"{resolved_path}-journal")), pages))
    own_row_count = len(rows_by_id)
    _merge_rows(rows_by_id, carve_database(split_pages(_read_file(get_backup_path(damaged_path)))))
    return rows_by_id, len(rows_by_id) - own_row_count


def _read_file(path: Path) -> bytes:
    if not os.path.isfile(path):  # noqa: PTH113 - a sidecar's name may be too long for the file system
        return b""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise StorageError("{path}: larger than the limit of {limit} MB", path=path, limit=MAX_FILE_BYTES >> 20)
    return path.read_bytes()


def _index_rows(rows: Iterable[Row]) -> dict[int, Row]:
    """An ID with two different rows is omitted: one of the two was never committed."""
    rows_by_id: dict[int, Row] = {}
    ambiguous_ids = {row.id for row in rows if rows_by_id.setdefault(row.id, row) != row}
    return {id_: row for id_, row in rows_by_id.items() if id_ not in ambiguous_ids}


def _merge_rows(rows_by_id: dict[int, Row], rows: Iterable[Row]) -> None:
    """Add `rows` if they belong to the same night: they overlap or directly follow its rows, and contradict none."""
    candidates = _index_rows(rows)
    is_connected = not rows_by_id or any(id_ in rows_by_id or id_ - 1 in rows_by_id for id_ in candidates)
    if is_connected and all(rows_by_id.get(id_, row) == row for id_, row in candidates.items()):
        rows_by_id.update(candidates)


def _format_ranges(numbers: list[int]) -> str:
    """For example, "2, 5–7"."""
    members = set(numbers)
    starts, ends = (n for n in numbers if n - 1 not in members), (n for n in numbers if n + 1 not in members)
    return ", ".join(str(start) if start == end else f"{start}–{end}" for start, end in zip(starts, ends, strict=True))
