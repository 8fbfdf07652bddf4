"""An open night: its current table, its hands, and the operations that append to its log."""

import re
import time
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import reduce
from pathlib import Path
from typing import Self

from assistant.errors import IllegalError, StorageError
from assistant.night.backup import Backup
from assistant.night.events import BankEvent, Correct, Event
from assistant.night.reducer import apply_entry, apply_event
from assistant.night.renaming import rename_hand
from assistant.night.serialization import decode_events, decode_hands, decode_snapshot, encode_columns
from assistant.night.store import EvidenceRow, Row, Store
from assistant.night.table import PlayedHand, Table
from assistant.rules.fields import MAX_NAME_LENGTH
from assistant.rules.record import Record

type Source = str  # "camera", "person" (the laptop), or the result of `create_device_source`
_DEVICE_PREFIX = "device:"  # so that no device name is mistaken for "camera" or "undo"
_BANK_EVENT_PATTERN = re.compile('"(roll|bid|take_bank|exchange|retire)"')  # avoids decoding other entries
_SNAPSHOT_INTERVAL = 100  # in entries; bounds replay in counter mode, where no hand ends


@dataclass(frozen=True, slots=True)
class Entry:
    """The events from one key press, click or camera observation. It is the unit of undo."""

    id: int
    time: float
    source: str
    events: tuple[Event, ...]

    @property
    def device(self) -> str | None:
        """The name of the device that made the entry, or None for the laptop and the camera."""
        return self.source.removeprefix(_DEVICE_PREFIX) if self.source.startswith(_DEVICE_PREFIX) else None


def create_device_source(device_name: str) -> Source:
    return _DEVICE_PREFIX + device_name[:MAX_NAME_LENGTH]


def group_hand_versions(versions: Iterable[PlayedHand]) -> list[list[PlayedHand]]:
    """Return each hand's versions, oldest first, ordered by hand number."""
    hands: dict[int, list[PlayedHand]] = {}
    for version in versions:
        hands.setdefault(version.number, []).append(version)
    return [hands[number] for number in sorted(hands)]


class Night:
    """Opens or creates the file at `path`, or an in-memory log if it is None. A change is stored before it applies."""

    def __init__(
        self,
        path: Path | None = None,
        *,
        is_writable: bool = True,
        is_durable: bool = True,
        with_backup: bool = False,
        store: Store | None = None,
    ) -> None:
        self.path = path
        self._store = store or Store(path, is_writable=is_writable, is_durable=is_durable)
        self._backup: Backup | None = None
        self.acting_device = ""  # stored with each undo and redo; empty for the laptop
        self.undo_rows: list[Row] = []  # every undo and redo, oldest first
        self._row_count = 0
        self._is_flush_deferred = False
        self._active_ids: list[int] = []
        self._undone_ids: list[int] = []
        self._snapshot_ids: set[int] = set()
        self._rebuilt_snapshots: dict[int, Table] = {}  # by entry ID, where the stored one did not validate
        self._hands_by_id: dict[int, list[PlayedHand] | None] = {}  # by entry ID; None until parsed
        self._hands_columns: dict[int, str] = {}  # by entry ID; only if `store` is sparse
        backup_rows = []
        try:
            for row in self._store.iter_rows():
                if with_backup:
                    backup_rows.append(row)
                if skipped_ids := range(self._row_count + 1, row.id):
                    self._active_ids += skipped_ids
                    self._undone_ids.clear()
                    self._row_count = row.id - 1
                if row.hands and self._store.is_sparse:
                    self._hands_columns[row.id] = row.hands
                self._index_row(row)
            self.table = self._rebuild_table(self._active_ids, len(self._active_ids))
        except IndexError as error:
            self.close()
            raise self._store.create_damaged_error() from error
        except BaseException:
            self.close()
            raise
        with suppress(StorageError):  # a night that cannot be written can still be read
            self._store.begin_writing()
            self._store.run_checkpoint()
        if path and with_backup:
            self._backup = Backup(path, backup_rows)

    def enter(self, *events: Event, source: Source = "person") -> list[PlayedHand]:
        """Append `events` atomically as one entry. Return the hand versions that they ended or corrected."""
        table, hands = self.table, list[PlayedHand]()
        for event in events:
            table, new_hands = apply_entry(table, [event])
            if isinstance(event, Correct):
                pending_versions = [hand for hand in hands if hand.number == event.number]
                if (pending_versions or [self.get_hand(event.number)])[-1].record != event.before:
                    raise IllegalError("hand {number} has changed meanwhile", number=event.number)
            hands += new_hands
        needs_snapshot = not table.hand and bool(
            hands or self.table.hand or len(self._active_ids) % _SNAPSHOT_INTERVAL == 0
        )
        row = Row(
            self._row_count + 1, time.time(), source, *encode_columns(events, hands, table if needs_snapshot else None)
        )
        self._append_row(row, checkpoint=bool(hands) or not (table.hand or table.antes))
        self.table = table
        return hands

    def append_evidence(self, clock: float, records: str, hand_number: int | None) -> None:
        """Store the referee's `records`. They are not an entry: undo, redo and the table ignore them."""
        self._store.append_evidence(EvidenceRow(hand_number, time.time(), clock, records))

    def read_evidence(self, hand_number: int | None = None) -> list[EvidenceRow]:
        return self._store.read_evidence(hand_number)

    @contextmanager
    def defer_flush(self) -> Iterator[None]:
        """Flush camera entries once, when the block ends. Do not display them before then."""
        self._is_flush_deferred = True
        try:
            yield
        finally:
            self._is_flush_deferred = False
            self._store.flush()

    def is_legal(self, *events: Event) -> bool:
        try:
            reduce(apply_event, events, self.table)
        except IllegalError:
            return False
        return True

    @property
    def start_time(self) -> datetime | None:
        return datetime.fromtimestamp(self._store.read_row(1).time) if self._row_count else None

    @property
    def can_undo(self) -> bool:
        return bool(self._active_ids)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone_ids)

    @property
    def redo_events(self) -> tuple[Event, ...]:
        """The events that `redo` would apply."""
        return self._load_entry(self._undone_ids[-1]).events if self._undone_ids else ()

    def undo(self) -> Entry:
        if not self._active_ids:
            raise IllegalError("there is nothing to undo")
        self._append_undo_or_redo("undo", self._active_ids[:-1])
        return self._load_entry(self._undone_ids[-1])

    def redo(self) -> Entry:
        if not self._undone_ids:
            raise IllegalError("there is nothing to redo")
        self._append_undo_or_redo("redo", [*self._active_ids, self._undone_ids[-1]])
        return self._load_entry(self._active_ids[-1])

    def iter_entries(self) -> Iterator[Entry]:
        """Lazily yield the entries that are not undone, newest first."""
        return (self._load_entry(entry_id) for entry_id in reversed(self._active_ids))

    def iter_hand_versions(self) -> Iterator[PlayedHand]:
        """Lazily yield every version of every hand, in the order of entry."""
        ids = [entry_id for entry_id in self._active_ids if entry_id in self._hands_by_id]
        names = self.table.current_names
        return (rename_hand(hand, names) for entry_id in ids for hand in self._load_hands(entry_id))

    def get_hands_columns(self) -> list[str]:
        """Return the stored JSON of every hand version, in the order of entry. The store must be sparse."""
        return list(filter(None, map(self._hands_columns.get, self._active_ids)))

    def iter_bank_events(self) -> Iterator[tuple[int, BankEvent]]:
        """Yield Toppan's dice, bids, exchanges and retirements, each with the number of hands played before it."""
        hand_count = 0
        for entry_id in self._active_ids:
            if _BANK_EVENT_PATTERN.search(self._store.read_row(entry_id).events):
                events = self._load_entry(entry_id).events
                yield from ((hand_count, event) for event in events if isinstance(event, BankEvent))
            if entry_id in self._hands_by_id:
                hand_count = max(hand_count, *(hand.number for hand in self._load_hands(entry_id)))

    def get_hands(self) -> list[PlayedHand]:
        """Return the latest version of each hand, ordered by number."""
        return [versions[-1] for versions in group_hand_versions(self.iter_hand_versions())]

    def get_hand(self, number: int) -> PlayedHand:
        for entry_id in reversed(self._active_ids):
            for hand in self._load_hands(entry_id)[::-1] if entry_id in self._hands_by_id else ():
                if hand.number == number:
                    return rename_hand(hand, self.table.current_names)
        raise IllegalError("there is no hand {number}", number=number)

    def create_correction(self, number: int, record: Record) -> Correct:
        """Return the event that replaces hand `number` with `record`. See `ledger.compute_correction_effect`."""
        before = self.get_hand(number).record
        if before is None:
            raise IllegalError("a void hand cannot be corrected")
        return Correct(number=number, before=before, after=record)

    def close(self) -> None:
        backup, self._backup = self._backup, None
        if backup:
            backup.close()
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _append_undo_or_redo(self, kind: str, active_ids: list[int]) -> None:
        table = self._rebuild_table(active_ids, len(active_ids))
        self._append_row(Row(self._row_count + 1, time.time(), kind, self.acting_device), checkpoint=True)
        self.table = table

    def _append_row(self, row: Row, *, checkpoint: bool) -> None:
        """With `checkpoint`, the main file alone and the backup are brought up to date too."""
        self._store.append_row(row, not (self._is_flush_deferred and row.kind == "camera"))
        self._index_row(row)
        if checkpoint:
            self._store.run_checkpoint()
        if self._backup:
            self._backup.add_row(row)
            if checkpoint:
                self._backup.submit_rows()

    def _index_row(self, row: Row) -> None:
        self._row_count += 1
        if row.kind == "undo":
            self.undo_rows.append(row)
            self._undone_ids.append(self._active_ids.pop())
        elif row.kind == "redo":
            self.undo_rows.append(row)
            self._active_ids.append(self._undone_ids.pop())
        else:
            self._active_ids.append(self._row_count)
            self._undone_ids.clear()
            if row.hands:
                self._hands_by_id[self._row_count] = None
            if row.state:
                self._snapshot_ids.add(self._row_count)

    def _rebuild_table(self, active_ids: list[int], entry_count: int) -> Table:
        """Return the table after the first `entry_count` of `active_ids`, replayed from the last valid snapshot."""
        # Undo never changes the predecessors of an entry, so its snapshot stays valid.
        start, table = 0, Table()
        for index in reversed(range(entry_count)):
            if snapshot := self._load_snapshot(active_ids[index]):
                start, table = index + 1, snapshot
                break
        for entry_id in active_ids[start:entry_count]:
            table, _ = self._replay_entry(table, entry_id)
            if entry_id in self._snapshot_ids:
                self._rebuilt_snapshots[entry_id] = table
        return table

    def _load_snapshot(self, entry_id: int) -> Table | None:
        if entry_id not in self._snapshot_ids:
            return None
        return self._rebuilt_snapshots.get(entry_id) or decode_snapshot(self._store.read_row(entry_id).state)

    def _replay_entry(self, table: Table, entry_id: int) -> tuple[Table, list[PlayedHand]]:
        try:
            return apply_entry(table, self._load_entry(entry_id).events)
        except IllegalError as error:
            raise self._store.create_damaged_error() from error

    def _load_entry(self, entry_id: int) -> Entry:
        row = self._store.read_row(entry_id)
        try:
            return Entry(entry_id, row.time, row.kind, decode_events(row.events))
        except ValueError as error:
            raise self._store.create_damaged_error() from error

    def _load_hands(self, entry_id: int) -> list[PlayedHand]:
        hands = self._hands_by_id[entry_id] or decode_hands(self._store.read_row(entry_id).hands)
        if hands is None:
            _, hands = self._replay_entry(
                self._rebuild_table(self._active_ids, bisect_left(self._active_ids, entry_id)), entry_id
            )
        self._hands_by_id[entry_id] = hands
        return hands
