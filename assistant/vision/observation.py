"""The output of the live pipeline. These are plain values, so that consumers need no OpenCV."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from assistant.vision.recognition.types import Array

type Zone = int | Literal["dealer", "dora", "used"]  # an integer is a seat number
BACK = "back"
UNREAD = "?"  # the face of an object that has a piece's shape and that no classifier can name


@dataclass(frozen=True, slots=True)
class TrackedPiece:
    """A piece at rest on the table. It stays in the observation while it is occluded.

    `probabilities` holds the likeliest faces; the remainder is unknown. `position` is in table coordinates, whose unit
    is one piece length. `zones` has the nearest zone first, and a second one only for a piece between two. The piece
    arrived between `last_absent_time` and `first_present_time`.
    """

    id: int
    face: str
    is_confident: bool
    probabilities: Mapping[str, float]
    position: complex
    zones: tuple[Zone, ...]
    last_absent_time: float
    first_present_time: float
    last_seen_time: float
    crop: Array | None = field(default=None, repr=False, compare=False)

    @property
    def is_back(self) -> bool:
        return self.face == BACK


@dataclass(frozen=True, slots=True)
class Observation:
    """The state of the table in one frame.

    `occluded_zones` could hide a piece. `chips` maps a seat to its (white, red) counts. `seen` lists every face that
    was committed so far. `is_dark`: the frame shows nothing. `is_lost`: the camera moved, and registration failed.
    """

    time: float
    pieces: tuple[TrackedPiece, ...] = ()
    occluded_zones: frozenset[Zone] = frozenset()
    chips: Mapping[int, tuple[int, int]] = field(default_factory=dict)
    seen: tuple[str, ...] = ()
    is_dark: bool = False
    is_lost: bool = False

    @property
    def is_available(self) -> bool:
        return not (self.is_dark or self.is_lost)
