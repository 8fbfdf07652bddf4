"""Pieces that are followed over frames. The tracker sees no pixels: it is told what was read, seen and missed.

A track is tentative until it has lain still over several reads, and is then confirmed. It is removed only after its
position was visible and empty, so it survives occlusion.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING

from assistant.vision.config import TrackingConfig
from assistant.vision.observation import BACK, UNREAD, TrackedPiece, Zone

if TYPE_CHECKING:
    from assistant.vision.recognition.types import Array

MIN_PROBABILITY = 1e-3  # clips each log likelihood, so that no single read is final
MAX_ALTERNATIVE_COUNT = 4
MIN_REVISION_PROBABILITY = 0.05


@dataclass(frozen=True, slots=True)
class PieceRead[T]:
    """One classification. `position` is in piece lengths. `appearance` is opaque to the tracker.

    `probabilities` maps the likeliest faces, or "back", to their probabilities; the remainder is unknown.
    """

    position: complex
    probabilities: Mapping[str, float]
    appearance: T
    max_distance: float = 0  # widens the gate where `position` was extrapolated from a part of the piece

    @property
    def face(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__, default=UNREAD)


@dataclass(eq=False, slots=True)
class Track[T]:
    """`has_changed` is set by the caller when the pixels differ from those of the last read."""

    id: int
    position: complex
    appearance: T
    last_absent_time: float
    first_present_time: float
    last_seen_time: float
    last_read_time: float
    face: str = UNREAD
    probabilities: dict[str, float] = field(default_factory=dict)
    read_count: int = 0
    missed_time: float | None = None  # of the first miss since it was last seen
    is_confirmed: bool = False
    is_confident: bool = False
    has_changed: bool = False
    _log_likelihoods: dict[str, float] = field(default_factory=dict)
    _weight: float = 0

    def add_evidence(self, probabilities: Mapping[str, float], config: TrackingConfig) -> None:
        """Update the posterior. Earlier reads are forgotten exponentially, so confidence can fall."""
        floor, decay = math.log(MIN_PROBABILITY), config.forgetting_factor
        likelihoods = {**probabilities, UNREAD: 1 - sum(p for face, p in probabilities.items() if face != UNREAD)}
        self._log_likelihoods = {
            face: decay * self._log_likelihoods.get(face, floor * self._weight)
            + math.log(max(likelihoods.get(face, 0), MIN_PROBABILITY))
            for face in (*self._log_likelihoods, *likelihoods)
        }
        self._weight, self.read_count = decay * self._weight + 1, self.read_count + 1
        # Reads of one piece are correlated, so their total weight is capped.
        exponent = min(self._weight, config.max_read_weight) / self._weight
        weights = sorted(
            ((math.exp(exponent * value), face) for face, value in self._log_likelihoods.items()), reverse=True
        )
        total = sum(weight for weight, _ in weights)
        self.probabilities = dict(
            [(face, weight / total) for weight, face in weights if face != UNREAD][:MAX_ALTERNATIVE_COUNT]
        )
        self.face = next(iter(self.probabilities), UNREAD)
        is_repeated = self.read_count >= config.min_read_count
        self.is_confident = is_repeated and self.probabilities.get(self.face, 0) >= config.min_confidence

    def describe(self, zones: tuple[Zone, ...], crop: Array | None = None) -> TrackedPiece:
        times = self.last_absent_time, self.first_present_time, self.last_seen_time
        return TrackedPiece(
            self.id, self.face, self.is_confident, self.probabilities, self.position, zones, *times, crop
        )

    def reset_evidence(self) -> None:
        self._log_likelihoods, self._weight, self.read_count = {}, 0, 0


class Tracker[T]:
    def __init__(self, config: TrackingConfig) -> None:
        self.tracks: list[Track[T]] = []
        self._config, self._ids = config, count(1)

    def needs_read(self, track: Track[T]) -> bool:
        is_undecided = not track.is_confident and track.read_count < self._config.max_read_count
        return track.has_changed or not track.is_confirmed or is_undecided

    def match_reads(self, reads: Sequence[PieceRead[T]], tracks: Sequence[Track[T]]) -> list[Track[T] | None]:
        """Return the one of `tracks` that each read continues, nearest pair first, or None for a new piece."""
        pairs = [
            (cost, index, track)
            for index, read in enumerate(reads)
            for track in tracks
            if (cost := self._compute_match_cost(track, read)) < math.inf
        ]
        matches: list[Track[T] | None] = [None] * len(reads)
        for _, index, track in sorted(pairs, key=lambda pair: pair[0]):
            if matches[index] is None and track not in matches:
                matches[index] = track
        return matches

    def add_read(self, track: Track[T] | None, read: PieceRead[T], time: float, *, is_still: bool = True) -> Track[T]:
        """Update `track`, or start a track if it is None. `is_still`: the piece has not moved since its last read."""
        if track is None:
            track = Track(next(self._ids), read.position, read.appearance, time, time, time, time)
            self.tracks.append(track)
        elif not (track.is_confirmed or is_still):
            track.reset_evidence()
        is_worse_view = (
            track.has_changed
            and track.is_confident
            and read.probabilities.get(track.face, 0) < self._config.min_confidence
        )
        if not is_worse_view:  # as when a later card covers a part of it
            track.add_evidence(read.probabilities, self._config)
        if not track.is_confirmed:
            track.position = read.position
        track.is_confirmed |= track.is_confident or track.read_count >= self._config.unconfident_read_count
        track.appearance, track.last_read_time, track.has_changed = read.appearance, time, False
        self.mark_seen(track, time)
        return track

    def mark_seen(self, track: Track[T], time: float) -> None:
        track.last_seen_time, track.missed_time = time, None

    def mark_missed(self, tracks: Iterable[Track[T]], time: float) -> None:
        """The positions of `tracks` were visible and were searched, and nothing there matched them."""
        for track in list(tracks):
            track.missed_time = time if track.missed_time is None else track.missed_time
            if time - track.missed_time >= self._config.removal_seconds * (1 if track.is_confirmed else 0.5) - 1e-6:
                self.tracks.remove(track)

    def _compute_match_cost(self, track: Track[T], read: PieceRead[T]) -> float:
        config, distance, face = self._config, abs(track.position - read.position), read.face
        if face == track.face:
            return distance if distance < config.match_distance + read.max_distance else math.inf
        is_confident_read = read.probabilities.get(face, 0) >= config.min_confidence
        if distance >= config.match_distance + read.max_distance * (
            read.probabilities.get(track.face, 0) > MIN_REVISION_PROBABILITY
        ):
            return math.inf
        # Other pixels and another face mean another piece. With the same pixels, it is a revision of this one.
        is_flipped = (face == BACK) != (track.face == BACK) and UNREAD not in (face, track.face)
        is_replaced = (
            is_flipped or (is_confident_read and track.is_confident) or (track.face == BACK and face == UNREAD)
        )
        return math.inf if track.has_changed and is_replaced else distance + 1
