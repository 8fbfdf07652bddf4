"""A camera without pixels. It feeds the product's tracker with reads of a scenario's pieces."""

import bisect
from dataclasses import dataclass
from typing import NamedTuple

from assistant.replay.scenario import Action, Arm, Put, Reread, Scenario, Take
from assistant.rules.game import Game
from assistant.vision.config import TrackingConfig
from assistant.vision.observation import UNREAD, Observation, Zone
from assistant.vision.tracking.tracker import PieceRead, Tracker

FRAME_SECONDS = 0.1
ZONE_PITCH = {Game.KYUTENHAN: 5.0, Game.TOPPAN: 10.0}  # in piece lengths, as are all distances here
ARM_RADIUS = 0.9
ARM_SECONDS_BEFORE, ARM_SECONDS_AFTER = 0.4, 0.2  # around each put and take
_SHARED_ZONE_X = {"dealer": 8, "dora": 0, "used": -8}


class _Occluder(NamedTuple):
    """With no `position`, it covers the whole zone."""

    start_time: float
    end_time: float
    zone: Zone
    position: complex | None


@dataclass(eq=False)
class _Piece:
    put: Put
    position: complex
    landing_time: float


class ScenarioCamera:
    def __init__(self, scenario: Scenario) -> None:
        self._pitch = ZONE_PITCH[scenario.game]
        self._pieces: dict[str, _Piece] = {}
        self._occluders: list[_Occluder] = []
        locations: dict[str, tuple[Zone, complex]] = {}
        for time, action in scenario.steps:
            start_time, end_time = time - ARM_SECONDS_BEFORE, time + ARM_SECONDS_AFTER
            if isinstance(action, Put | Take) and action.piece_id in locations:
                self._occluders.append(_Occluder(start_time, end_time, *locations.pop(action.piece_id)))
            if isinstance(action, Put):
                locations[action.piece_id] = action.zones[0], self._get_position(action)
                self._occluders.append(_Occluder(start_time, end_time, *locations[action.piece_id]))
            elif isinstance(action, Arm):
                self._occluders.append(_Occluder(time, time + action.seconds, action.zone, None))
        self._occluders.sort(key=lambda occluder: occluder.start_time)
        self._active: list[_Occluder] = []
        self._started_count = 0
        self.restart(0)

    def restart(self, time: float) -> None:
        """Forget every track, as a new process does."""
        self._tracker, self._start_time = Tracker[_Piece](TrackingConfig()), time

    def apply_action(self, time: float, action: Action) -> None:
        if isinstance(action, Put):
            self._pieces[action.piece_id] = _Piece(action, self._get_position(action), time)
        elif isinstance(action, Take):
            self._pieces.pop(action.piece_id, None)
        elif isinstance(action, Reread) and (piece := self._pieces.get(action.piece_id)):
            piece.put = piece.put._replace(face=action.face, probability=0.99, is_detected=True)

    def observe(self, time: float) -> Observation:
        started_count = bisect.bisect(self._occluders, time + 1e-6, key=lambda occluder: occluder.start_time)
        self._active = [
            o
            for o in (*self._active, *self._occluders[self._started_count : started_count])
            if o.end_time >= time - 1e-6
        ]
        self._started_count = started_count
        tracker, present = self._tracker, set(self._pieces.values())
        visible = [
            track for track in tracker.tracks if not (self._active and _is_covered(self._active, track.appearance))
        ]
        known, searched = set(), []
        for track in visible:
            track.has_changed |= track.appearance not in present
            if tracker.needs_read(track) or track.face != track.appearance.put.face:
                searched.append(track)
            else:
                tracker.mark_seen(track, time)
                known.add(track.appearance)
        reads = [
            PieceRead(
                piece.position, {} if piece.put.face == UNREAD else {piece.put.face: piece.put.probability}, piece
            )
            for piece in self._pieces.values()
            if piece not in known and piece.put.is_detected and not _is_covered(self._active, piece)
        ]
        for read, match in zip(reads, tracker.match_reads(reads, searched), strict=True):
            track = tracker.add_read(match, read, time)
            if match:
                searched.remove(match)
            else:
                track.last_absent_time = self._find_last_absent_time(read.appearance)
        tracker.mark_missed(searched, time)
        pieces = tuple(track.describe(track.appearance.put.zones) for track in tracker.tracks if track.is_confirmed)
        return Observation(time, pieces, frozenset(occluder.zone for occluder in self._active))

    def _get_position(self, put: Put) -> complex:
        zone = put.zones[0]
        return put.offset + (
            (zone - 1) * self._pitch if isinstance(zone, int) else complex(_SHARED_ZONE_X[zone], self._pitch)
        )

    def _find_last_absent_time(self, piece: _Piece) -> float:
        """Return the last frame before the landing in which the position was visible."""
        if piece.landing_time < self._start_time:
            return self._start_time - 3
        if piece.put.occluded_seconds:
            return piece.landing_time + ARM_SECONDS_AFTER + FRAME_SECONDS - piece.put.occluded_seconds
        time = piece.landing_time
        for occluder in reversed(self._occluders[: self._started_count]):
            if occluder.start_time - 1e-6 <= time <= occluder.end_time + 1e-6 and _is_covered([occluder], piece):
                time = round(occluder.start_time - FRAME_SECONDS, 1)
        return time


def _is_covered(occluders: list[_Occluder], piece: _Piece) -> bool:
    return any(
        piece.put.zones[0] == occluder.zone
        if occluder.position is None
        else abs(occluder.position - piece.position) < ARM_RADIUS
        for occluder in occluders
    )
