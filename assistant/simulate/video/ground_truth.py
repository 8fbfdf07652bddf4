"""The ground truth of a simulated video, for benchmarks. Times are in seconds of video."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import cached_property

from assistant.simulate.video.arms import Arm
from assistant.simulate.video.camera import FPS


@dataclass
class Placement:
    """An object that came to rest at `landing_time`. `deal_number` starts at 1, and counts misdeals too."""

    deal_number: int
    seat: int | None
    landing_time: float
    _positions: Sequence[complex] = field(repr=False)
    _arms: Sequence[Arm] = field(repr=False)

    def is_occluded(self, time: float) -> bool:
        return any(arm.is_covering(time, position) for arm in self._arms for position in self._positions)

    @cached_property
    def visible_time(self) -> float:
        """The time of the first frame after `landing_time` from which no arm occludes the object for 0.5 s."""
        first_frame = frame = int(self.landing_time * FPS) + 1
        while frame - first_frame < FPS // 2:
            first_frame = frame + 1 if self.is_occluded(frame / FPS) else first_frame
            frame += 1
        return first_frame / FPS


@dataclass
class PublicPiece(Placement):
    """A face-up piece. `seat` is None for the dealer's pieces and the dora indicator."""

    face: str


@dataclass
class ChipBet(Placement):
    white: int
    red: int
    is_flat: bool


@dataclass(frozen=True)
class Peek:
    deal_number: int
    seat: int
    start_time: float
    end_time: float
    is_on_edge: bool


class IrregularityKind(StrEnum):
    WRONG_SEAT = auto()
    HIT_TAKEN_BACK = auto()
    SHOWN_AND_HIDDEN = auto()
    ROW_REPLACED = auto()
    REVEALED_AT_ROW_END = auto()
    HELD_IN_HAND = auto()
    CLEARED_EARLY = auto()
    STOOD_ON_EDGE = auto()
    LATE_KEY = auto()
    DUPLICATE_KEY = auto()


@dataclass(frozen=True)
class Irregularity:
    """`hand` is the number of a settled hand. `name` owns the piece or the key, and `face` lay face up.

    A late key was due at `start_time` and typed at `end_time`. A duplicate key was typed at both times.
    """

    kind: IrregularityKind
    hand: int
    name: str | None
    start_time: float
    end_time: float
    face: str | None
