"""Building a consistent log from the rows that survive in a damaged night.

A missing row may have been any entry, including an undo or a correction. Replay stops at a gap, and resumes at the next
snapshot, whose balances verify the hands from before the gap. If they cannot, because a hand was lost too, the hands
that the gap could have undone are omitted.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from assistant.errors import IllegalError
from assistant.night.events import Correct, Restore, Settle
from assistant.night.reducer import apply_entry
from assistant.night.serialization import decode_events, decode_hands, decode_snapshot, encode_columns
from assistant.night.store import Row
from assistant.night.table import PlayedHand, Table


def reconstruct_log(rows_by_id: Mapping[int, Row]) -> list[Row]:
    """Return rows numbered from 1, without undone entries. Raise ValueError if a row's events do not validate."""
    builder, previous_total = _LogBuilder(), 0
    for unknown_total, row in _get_active_rows(rows_by_id):
        builder.add_row(row, gap_size=unknown_total - previous_total)
        previous_total = unknown_total
    return [row._replace(id=id_) for id_, row in enumerate(builder.build_rows(), 1)]


def _get_active_rows(rows_by_id: Mapping[int, Row]) -> list[tuple[int, Row]]:
    """Apply undo and redo. Each row comes with the running total of unknown operations before it.

    A missing row counts as one entry (None), so that a later undo removes no entry that might still be in force. Such
    an undo is an unknown operation too, unless it is redone.
    """
    active: list[tuple[int, Row] | None] = []
    undone: list[tuple[int, Row] | None] = []
    unknown_total = previous_id = 0
    for id_, row in sorted(rows_by_id.items()):
        if missing_count := id_ - previous_id - 1:
            active += [None] * missing_count
            undone.clear()
            unknown_total += missing_count
        previous_id = id_
        if row.kind == "undo":
            undone.append(active.pop() if active else None)
            unknown_total += undone[-1] is None
        elif row.kind == "redo" and undone:
            active.append(undone.pop())
            unknown_total -= active[-1] is None
        elif row.kind == "redo":
            active.append(None)
            unknown_total += 1
        else:
            active.append((unknown_total, row))
            undone.clear()
    return [item for item in active if item]


@dataclass(slots=True)
class _Checkpoint:
    """A table between hands, with the hand versions entered since the previous checkpoint."""

    time: float
    table: Table
    hands: list[PlayedHand] = field(default_factory=list)


class _LogBuilder:
    """Rows are copied unchanged if replay never resumes. Otherwise each checkpoint becomes a `Restore` entry."""

    def __init__(self) -> None:
        self._table = Table()
        self._is_replaying = True
        self._needs_restore = False
        self._checkpoints: list[_Checkpoint] = []
        self._latest_versions: dict[int, PlayedHand] = {}  # by hand number, over all checkpoints
        self._replayed_rows: list[Row] = []
        self._checkpoint_row_count = 0  # how many of `_replayed_rows` the checkpoints cover
        self._replayed_hands: list[PlayedHand] = []  # since the last checkpoint
        self._skipped_hands: list[PlayedHand] = []  # from the rows that could not be replayed
        self._presumed_hand: PlayedHand | None = None  # the hand in play, if the one missing row settled it
        self._row_count = 0
        self._gaps: list[tuple[int, int]] = []  # since replay stopped: the index of the next row, and the gap's size
        self._row_indices: dict[int, int] = {}  # by hand number: the row that holds its latest version

    def add_row(self, row: Row, *, gap_size: int) -> None:
        events = decode_events(row.events)
        if gap_size:
            self._presumed_hand = None
            if self._is_replaying and gap_size == 1:
                with suppress(IllegalError):
                    [self._presumed_hand] = apply_entry(self._table, [Settle()])[1]
            self._is_replaying = False
            self._gaps.append((self._row_count, gap_size))
        if self._is_replaying:
            try:
                self._table, hands = apply_entry(self._table, events)
            except IllegalError:
                self._is_replaying = False
        if self._is_replaying:
            self._replayed_rows.append(row)
            self._replayed_hands += hands
        else:
            for hand in (hands := decode_hands(row.hands) or []):
                if not hand.is_corrected:
                    self._discard_hands_from(hand.number)
                self._skipped_hands.append(hand)
        self._row_indices |= {hand.number: self._row_count for hand in hands}
        self._row_count += 1
        if self._is_replaying and not self._table.hand:
            self._add_checkpoint(row.time)
        elif not self._is_replaying and (snapshot := decode_snapshot(row.state)):
            self._resume_replay(snapshot, row.time)

    def build_rows(self) -> Iterator[Row]:
        corrections = list(self._build_corrections())
        if self._needs_restore:
            for checkpoint in self._checkpoints:
                event = Restore(table=checkpoint.table, hands=tuple(checkpoint.hands))
                yield Row(0, checkpoint.time, "person", *encode_columns([event], checkpoint.hands, checkpoint.table))
        yield from self._replayed_rows[self._checkpoint_row_count if self._needs_restore else 0 :]
        yield from corrections

    def _add_checkpoint(self, time: float) -> None:
        hands, self._replayed_hands = self._replayed_hands, []
        if len(self._checkpoints) > 1 and not self._checkpoints[-1].hands:
            self._checkpoints.pop()
        self._checkpoints.append(_Checkpoint(time, self._table, hands))
        self._latest_versions |= {hand.number: hand for hand in hands}
        self._checkpoint_row_count = len(self._replayed_rows)

    def _resume_replay(self, snapshot: Table, time: float) -> None:
        self._discard_hands_from(snapshot.hands_played + 1)
        hands = [*self._replayed_hands, *self._skipped_hands]
        versions = {hand.number: hand for hand in hands}
        last_hand, presumed_hand = snapshot.last_hand, self._presumed_hand
        if last_hand and last_hand != versions.get(last_hand.number, self._latest_versions.get(last_hand.number)):
            hands.append(last_hand)
            versions[last_hand.number] = last_hand
        if (
            presumed_hand
            and presumed_hand.number in self._get_new_numbers(snapshot) - versions.keys()
            and self._find_unexplained_balances(snapshot, versions | {presumed_hand.number: presumed_hand}) == set()
        ):
            hands.insert(len(self._replayed_hands), presumed_hand)
            versions[presumed_hand.number] = presumed_hand
        unverifiable_numbers = self._find_unverifiable_hands(snapshot, versions) - {last_hand and last_hand.number}
        self._table, self._replayed_hands, self._skipped_hands = snapshot, hands, []
        self._gaps, self._presumed_hand = [], None
        self._is_replaying = self._needs_restore = True
        self._add_checkpoint(time)
        if unverifiable_numbers:
            self._remove_hands(unverifiable_numbers)

    def _find_unverifiable_hands(self, snapshot: Table, versions: dict[int, PlayedHand]) -> set[int]:
        """Return the numbers of the hands whose payments a missing row may have changed."""
        names = self._find_unexplained_balances(snapshot, versions)
        if not self._gaps or names == set():
            return set()
        earlier_indices = {number: index for number, index in self._row_indices.items() if index < self._gaps[-1][0]}
        if names:  # a payment did change, and any hand of these people could be the one
            known_versions = self._latest_versions | versions
            return {
                n for n, hand in known_versions.items() if n in earlier_indices and names & hand.points_by_name.keys()
            }
        # Each lost hand took a row. Each of the other missing rows may have undone one entry.
        lost_count = len(self._get_new_numbers(snapshot) - versions.keys())
        undo_count = sum(size for _, size in self._gaps) - lost_count
        return {
            number
            for number, index in earlier_indices.items()
            if any(0 < start - index <= undo_count for start, _ in self._gaps)
        }

    def _get_new_numbers(self, snapshot: Table) -> range:
        return range(self._get_baseline().hands_played + 1, snapshot.hands_played + 1)

    def _get_baseline(self) -> Table:
        return self._checkpoints[-1].table if self._checkpoints else Table()

    def _find_unexplained_balances(self, snapshot: Table, versions: dict[int, PlayedHand]) -> set[str] | None:
        """Return the names whose balance differs from the last checkpoint's by other than `versions` account for.

        Return None if the payments of a lost hand would be needed to tell.
        """
        new_numbers = self._get_new_numbers(snapshot)
        corrected_numbers = versions.keys() - new_numbers
        if new_numbers - versions.keys() or corrected_numbers - self._latest_versions.keys():
            return None
        difference, names = snapshot.hand_balances, snapshot.current_names
        for sign, points_by_name in (
            (-1, self._get_baseline().hand_balances),
            *((-1, hand.points_by_name) for hand in versions.values()),
            *((1, self._latest_versions[number].points_by_name) for number in corrected_numbers),
        ):
            for name, points in points_by_name.items():
                difference[names.get(name, name)] += sign * points
        return {name for name, points in difference.items() if points}

    def _discard_hands_from(self, first_number: int) -> None:
        """A lost entry undid hand `first_number`, if it is known, and so everything that was entered after it."""
        self._skipped_hands = [hand for hand in self._skipped_hands if hand.number < first_number]
        if self._table.hands_played < first_number:
            return
        while self._checkpoints and self._checkpoints[-1].table.hands_played >= first_number:
            self._checkpoints.pop()
        self._table = self._get_baseline()
        self._replayed_hands, self._presumed_hand = [], None
        self._checkpoint_row_count, self._needs_restore = len(self._replayed_rows), True
        self._remove_hands(set())

    def _remove_hands(self, numbers: set[int]) -> None:
        for checkpoint in self._checkpoints:
            checkpoint.hands = [hand for hand in checkpoint.hands if hand.number not in numbers]
        self._latest_versions = {hand.number: hand for checkpoint in self._checkpoints for hand in checkpoint.hands}

    def _build_corrections(self) -> Iterator[Row]:
        """Apply the corrections that follow the last gap and have no snapshot after them."""
        versions = self._latest_versions | {hand.number: hand for hand in self._replayed_hands}
        for hand in self._skipped_hands:
            previous = versions.get(hand.number)
            if previous and previous.record and hand.record:
                event = Correct(number=hand.number, before=previous.record, after=hand.record)
                try:
                    self._table, hands = apply_entry(self._table, [event])
                except IllegalError:
                    self._needs_restore = True
                    self._remove_hands({hand.number})
                    continue
                versions[hand.number] = hand
                yield Row(0, self._checkpoints[-1].time, "person", *encode_columns([event], hands, None))
