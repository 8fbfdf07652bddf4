"""The evidence of a night: it turns observations into records, and keeps every record on disk.

Records change in memory first. `flush` writes the changed ones, and after a failure the next call writes them again.
"""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from assistant.night.ledger import Chips
from assistant.night.night import Night
from assistant.referee.config import RefereeConfig
from assistant.referee.evidence import ChipCount, HandStart, Occlusion, PieceRecord, Record, dump_records, load_records
from assistant.vision.observation import BACK, UNREAD, Observation, TrackedPiece, Zone

if TYPE_CHECKING:
    from assistant.vision.recognition.types import Array

RESTART_GAP_SECONDS = 5.0  # the least time that the night's clock advances while the application is closed
REACQUIRE_SECONDS = 2.0  # after an outage, the pipeline needs this long to find every piece again
MIN_PROBABILITY = 0.002


class Recorder:
    """`records` holds the newest version of each record since the last checkpoint, by id.

    `revision` increases with each change that can alter a decoding; `change_time` is the time of the last one.
    """

    def __init__(self, night: Night, config: RefereeConfig) -> None:
        self._night, self._config = night, config
        self.records: dict[int, Record] = {}
        self.revision, self.time, self.change_time = 0, 0.0, 0.0
        self._last_id = 0
        self._unsaved: dict[int, Record] = {}
        self._checkpoint_number: int | None = None
        self._clock_offset: float | None = 0.0
        self._tracks: dict[int, tuple[int, TrackedPiece]] = {}  # by track id: the record's id, and the unmasked piece
        self._unmasked: dict[int, TrackedPiece] = {}  # by record id; never written
        self._occlusions: dict[Zone | None, Occlusion] = {}  # those in progress; the id is 0 until one is recorded
        self._chips: dict[int, int] = {}
        self._unmatched: list[PieceRecord] = []  # present before the last outage, and not found again yet
        self._arrival_time, self._outage_start_time = -math.inf, math.inf
        self.available_time = -math.inf  # when the camera last became available
        if rows := night.read_evidence():
            self.records = load_records(rows)
            self.time, self._last_id = rows[-1].clock, max(self.records)
            self._occlusions = {r.zone: r for r in self.select(Occlusion) if r.end_time is None}
            self.mark_unavailable()
            self.time += max(RESTART_GAP_SECONDS, time.time() - rows[-1].time)

    @property
    def is_available(self) -> bool:
        return self.available_time > -math.inf and None not in self._occlusions

    @property
    def is_reacquiring(self) -> bool:
        """True just after an outage, while pieces that have not been found again may still be there."""
        return bool(self._unmatched) and self.time - self.available_time < REACQUIRE_SECONDS

    def select[T](self, record_type: type[T]) -> list[T]:
        return [record for record in self.records.values() if type(record) is record_type]

    def create_id(self) -> int:
        self._last_id += 1
        return self._last_id

    def put(self, record: Record) -> None:
        """Add `record`, or supersede the one with its id."""
        self.records[record.id] = self._unsaved[record.id] = record
        self.revision += 1

    def discard(self, record_id: int) -> None:
        """Take back a record that was never written."""
        del self.records[record_id], self._unsaved[record_id]
        self.revision += 1

    def advance_clock(self, camera_time: float | None = None) -> float:
        """Return a later time than every earlier record's, for a key that was typed at `camera_time`."""
        self.time += 1e-3
        if camera_time is not None and self._clock_offset is not None:
            self.time = max(self.time, camera_time + self._clock_offset)
        self.change_time = self.time
        return self.time

    def flush(self) -> None:
        if self._unsaved:
            # The times at which pieces were last seen change in every frame, and are saved with other changes.
            records = [self.records[record_id] for record_id in self._unsaved if record_id in self.records]
            self._night.append_evidence(self.time, dump_records(records), self._checkpoint_number)
            self._unsaved, self._checkpoint_number = {}, None

    def write_checkpoint(self, hand: HandStart, is_retained: Callable[[Record], bool]) -> None:
        """Forget the records of earlier hands. The next row holds all the others, so reopening reads from there."""
        self.records = {record.id: record for record in self.records.values() if is_retained(record)}
        self._unmasked = {key: piece for key, piece in self._unmasked.items() if key in self.records}
        self.put(hand)
        self._unsaved, self._checkpoint_number = dict(self.records), hand.number

    def get_crop(self, record_id: int) -> Array | None:
        record, piece = self.records.get(record_id), self._unmasked.get(record_id)
        return piece.crop if piece and isinstance(record, PieceRecord) and not record.is_masked else None

    def generate_masked(self) -> Iterator[tuple[PieceRecord, str]]:
        """Yield each masked record with the face that the camera read."""
        for record_id, piece in list(self._unmasked.items()):
            if isinstance(record := self.records[record_id], PieceRecord) and record.is_masked:
                yield record, piece.face

    def reveal(self, record: PieceRecord) -> None:
        face, alternatives = _describe_face(self._unmasked[record.id])
        self.put(replace(record, face=face, alternatives=alternatives, is_masked=False))

    def mark_unavailable(self) -> None:
        """The camera is lost or dark. Its tracks end here, and its next frame may have another clock."""
        if None not in self._occlusions:
            self._occlusions[None] = Occlusion(self.create_id(), None, self.time)
            self.put(self._occlusions[None])
        self._tracks, self._clock_offset = {}, None

    def record_observation(self, observation: Observation) -> None:
        if self._clock_offset is None or observation.time + self._clock_offset < self.time - REACQUIRE_SECONDS:
            self.mark_unavailable()
            self._clock_offset = max(0.0, self.time - observation.time) if observation.time < self.time else 0.0
        offset = self._clock_offset
        self.time = max(self.time, observation.time + offset)
        if not observation.is_available:
            self.mark_unavailable()
            self._clock_offset = offset
            return
        if not self.is_available:
            self._resume()
        self._record_pieces(observation, offset)
        self._record_occlusions(observation.occluded_zones)
        for seat, counts in (dict.fromkeys(self._chips, (0, 0)) | dict(observation.chips)).items():
            if (points := Chips(*counts).points) != self._chips.get(seat, 0):
                self._chips[seat] = points
                self.put(ChipCount(self.create_id(), seat, points, self.time))

    def _resume(self) -> None:
        self.available_time = self.change_time = self.time
        if outage := self._occlusions.pop(None, None):
            self.put(replace(outage, end_time=self.time))
            self._unmatched = [record for record in self.select(PieceRecord) if record.removed_time is None]
            self._outage_start_time = outage.start_time

    def _match_after_outage(self, piece: TrackedPiece) -> PieceRecord | None:
        """Return the record from before the outage that `piece` continues."""
        candidates = [
            record
            for record in self._unmatched
            if record.zones[0] == piece.zones[0]
            and (record.face == piece.face or (record.is_masked and not piece.is_back))
        ]
        record = min(
            candidates, key=lambda record: (record.is_masked, abs(record.position - piece.position)), default=None
        )
        if record:
            self._unmatched.remove(record)
            self.put(record := replace(record, x=round(piece.position.real, 2), y=round(piece.position.imag, 2)))
        return record

    def _record_pieces(self, observation: Observation, offset: float) -> None:
        previous, self._tracks = self._tracks, {}
        for piece in observation.pieces:
            if not piece.zones or piece.zones[0] == "used":
                continue
            record_id, before = previous.pop(piece.id, (0, None))
            record = self.records.get(record_id)
            if not before and (record := self._match_after_outage(piece)):
                record_id = record.id
                self._update_record(record, piece, piece, offset)
            elif not (before and isinstance(record, PieceRecord)):
                record_id = self._record_arrival(piece, offset)
            elif piece.last_seen_time != before.last_seen_time or piece.face != before.face:
                self._update_record(record, piece, before, offset)
            self._tracks[piece.id] = record_id, piece
            if piece.face != BACK:
                self._unmasked[record_id] = piece
        if self._unmatched and not self.is_reacquiring:
            for record in self._unmatched:
                self._record_change(replace(record, removed_time=max(record.last_seen_time, self._outage_start_time)))
            self._unmatched = []
        for record_id, piece in previous.values():
            if isinstance(record := self.records.get(record_id), PieceRecord):
                self._record_change(
                    replace(
                        record, last_seen_time=round(piece.last_seen_time + offset, 2), removed_time=round(self.time, 2)
                    )
                )

    def _record_arrival(self, piece: TrackedPiece, offset: float) -> int:
        times = [
            round(seconds + offset, 2)
            for seconds in (piece.last_absent_time, piece.first_present_time, piece.last_seen_time)
        ]
        if times[0] < self.available_time + REACQUIRE_SECONDS / 2:  # it may have come at any time in the outage
            times[0], times[1] = min(times[0], self._outage_start_time), max(times[1], self.available_time)
        # A piece that is lost and found again is dated back to its first arrival, as if two had lain there at once.
        for lost in self.select(PieceRecord):
            is_in_place = abs(lost.position - piece.position) < self._config.decoder.overlap_distance / 2
            if (
                is_in_place
                and lost.is_back == piece.is_back
                and lost.removed_time is not None
                and times[1] <= lost.last_seen_time
            ):
                times[0], times[1] = lost.last_seen_time, min(lost.removed_time, times[2])
        x, y = round(piece.position.real, 2), round(piece.position.imag, 2)
        record = _mask_record(
            PieceRecord(self.create_id(), UNREAD, piece.zones, x, y, times[0], times[1], times[2]), piece
        )
        self._arrival_time = max(self._arrival_time, record.first_present_time)
        self._record_change(record)
        return record.id

    def _update_record(self, record: PieceRecord, piece: TrackedPiece, before: TrackedPiece, offset: float) -> None:
        updated = replace(record, last_seen_time=round(piece.last_seen_time + offset, 2))
        is_reread = (piece.face, piece.is_confident) != (before.face, before.is_confident)
        if is_reread and (piece.is_back or record.is_back or record.is_masked):
            updated = _mask_record(updated, piece)
        elif is_reread:
            face, alternatives = _describe_face(piece)
            updated = replace(updated, face=face, alternatives=alternatives)
        if (updated.face, updated.alternatives) != (record.face, record.alternatives):
            self._record_change(updated)
        elif record.is_back and record.last_seen_time < self._arrival_time <= updated.last_seen_time:
            self.put(updated)  # it was not the piece that was turned up
        else:
            self.records[record.id] = updated

    def _record_change(self, record: PieceRecord) -> None:
        self.put(record)
        self.change_time = self.time
        # Which backs outlasted this change is evidence too.
        self._unsaved |= {
            key: r for key, r in self.records.items() if type(r) is PieceRecord and r.is_back and r.removed_time is None
        }

    def _record_occlusions(self, zones: frozenset[Zone]) -> None:
        for zone, occlusion in list(self._occlusions.items()):
            if zone not in zones:
                del self._occlusions[zone]
                if occlusion.id:
                    self.put(replace(occlusion, end_time=round(self.time, 2)))
            elif not occlusion.id and self.time - occlusion.start_time >= self._config.min_occlusion_seconds:
                self._occlusions[zone] = replace(occlusion, id=self.create_id())
                self.put(self._occlusions[zone])
        for zone in zones - self._occlusions.keys():
            self._occlusions[zone] = Occlusion(0, zone, round(self.time, 2))


def _mask_record(record: PieceRecord, piece: TrackedPiece) -> PieceRecord:
    """Return `record` saying only whether `piece` is a back, and whether it is a confident face."""
    if piece.is_back:
        return replace(record, face=BACK, alternatives=(), is_masked=False)
    return replace(record, face=UNREAD, alternatives=() if piece.is_confident else ((UNREAD, 1),), is_masked=True)


def _describe_face(piece: TrackedPiece) -> tuple[str, tuple[tuple[str, float], ...]]:
    """Return the face of `piece` and, unless it is confident, the probability of each alternative."""
    if piece.is_confident:
        return piece.face, ()
    faces = {
        face: round(p, 4)
        for face, p in piece.probabilities.items()
        if p >= MIN_PROBABILITY and face not in (BACK, UNREAD)
    }
    remainder = round(1 - sum(faces.values()), 4)
    return piece.face, (*faces.items(), *[(UNREAD, remainder)] * (remainder >= MIN_PROBABILITY))
