"""The result types of recognition, and the class names of the networks."""

import unicodedata
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from assistant.errors import InputError

Array = NDArray[Any]
Box = tuple[float, float, float, float]
PieceType = Literal["cards", "tiles"]

BACK, NONE = "back", "none"
RANKS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
CARDS = tuple(rank + suit for suit in "SHDC" for rank in RANKS)
TILES = (*(f"{n}{suit}" for suit in "mps" for n in range(10)), *(f"{n}z" for n in range(1, 8)))
FACES: dict[PieceType, tuple[str, ...]] = {"cards": CARDS, "tiles": TILES}
# The order of the networks' outputs.
CLASSES = (*CARDS, *TILES, NONE, "card back", "tile back")
CARD_CLASSES = (*CARDS, "card back", NONE)
MIN_CONFIDENCE: dict[PieceType, float] = {"cards": 0.85, "tiles": 0.9}
LOW_SCORE_THRESHOLD, MIN_CONFIDENCE_AT_LOW_SCORE = 0.2, 0.985


def is_above_threshold(piece_type: PieceType, confidence: float, score: float) -> bool:
    """Return True if `confidence` is high enough to accept. A low detection `score` raises the threshold."""
    return confidence >= (MIN_CONFIDENCE[piece_type] if score >= LOW_SCORE_THRESHOLD else MIN_CONFIDENCE_AT_LOW_SCORE)


class DetectionKind(IntEnum):
    """The detector's output classes."""

    CARD_INDEX = 0
    CARD_BACK = 1
    TILE_FACE = 2
    TILE_BACK = 3
    CARD_FACE = 4

    @staticmethod
    def from_piece_type(piece_type: PieceType, is_back: bool) -> "DetectionKind":
        return DetectionKind(2 * (piece_type == "tiles") + is_back)

    @property
    def piece_type(self) -> PieceType:
        return "tiles" if self in (DetectionKind.TILE_FACE, DetectionKind.TILE_BACK) else "cards"

    @property
    def is_back(self) -> bool:
        return self in (DetectionKind.CARD_BACK, DetectionKind.TILE_BACK)


def parse_face(text: str, piece_type: PieceType) -> str:
    """Return the face that `text` names, ignoring letter case and character width."""
    normalized_text = unicodedata.normalize("NFKC", text).strip().lower()
    for face in FACES[piece_type]:
        if face.lower() == normalized_text:
            return face
    raise InputError("none of the {piece_type} is named {text}", piece_type=piece_type, text=text)


def get_class_indices(piece_type: PieceType) -> list[int]:
    """Return the indices in `CLASSES` of the faces of `piece_type`, of its back, and of "none"."""
    return [CLASSES.index(name) for name in (*FACES[piece_type], f"{piece_type[:-1]} back", NONE)]


@dataclass(frozen=True)
class Detection:
    """A box that may contain a card index, a card face, a tile face or a back."""

    box: Box
    kind: DetectionKind
    score: float

    @property
    def is_back(self) -> bool:
        return self.kind.is_back


@dataclass(frozen=True, eq=False)
class Classification:
    """The result for one detection, or for one card that several detections show."""

    box: Box
    face: str
    confidence: float
    is_confident: bool
    probabilities: Array  # over `Recognizer.faces` (the last of which is "back"), then "none"
    up: tuple[float, float]  # unit vector to the top of an index, or along the long axis of a tile or back
    score: float  # of the detection
    pose: Array = field(default_factory=lambda: np.full(4, np.nan))  # slant, then the face's normal; NaN if unknown
    outline: Array | None = None  # the corners of a whole card, clockwise from the top left
    visible_fraction: float = 1  # of `outline`
    base_color: Array | None = None  # of a tile, as the logarithm of BGR
    parts: tuple["Classification", ...] = ()  # the indices and the whole face that were combined into a card
