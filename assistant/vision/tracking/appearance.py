"""Where a tracked piece is in the frame, and the outlines of pieces that the networks give only a box."""

from collections import deque
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import cv2
import numpy as np

from assistant.vision.calibration.table_plane import PlaneSample
from assistant.vision.motion.stillness import Patch
from assistant.vision.recognition.corners import estimate_index_height
from assistant.vision.recognition.crops import CARD_ASPECT_RATIO, compute_heading, estimate_piece_height, get_box_center
from assistant.vision.recognition.detector import to_box
from assistant.vision.recognition.geometry import UNIT_QUAD, compute_half_axes
from assistant.vision.recognition.types import BACK, Array, Box, Classification, DetectionKind, PieceType
from assistant.vision.tracking.tracker import Track

CROP_SIDE = 1.3  # relative to the piece's shorter side: little more than the piece, so no neighbor's peek shows
MIN_OUTLINE_FRACTION = 0.7  # the outline of a card that is less visible than this is unreliable
# From an index to its card's center, across and along the card, and then the card's length; in index heights.
_TYPICAL_DECK = (1.35, 1.75, 4.9)


@dataclass(slots=True)
class Appearance:
    """In the pixels of the current frame. `anchor_box` is the part of the piece that identifies it."""

    outline: Array
    anchor_box: Box
    part_boxes: Array
    classification: Classification | None = None  # None for an object that no classifier can name
    probabilities: dict[str, float] = field(default_factory=dict)
    sample: PlaneSample | None = None
    patch: Patch | None = None
    features: Array | None = None  # of the downscaled frame, when the piece was last read
    back_color: Array | None = None  # the median features of a card's back
    crop: Array | None = None

    @property
    def center(self) -> tuple[float, float]:
        x, y = self.outline.mean(0).tolist()
        return x, y

    @property
    def box(self) -> Box:
        return get_bounding_box(self.outline)

    @property
    def index_boxes(self) -> list[Box]:
        max_side = np.ptp(self.outline, axis=0).min() * 0.7
        return [to_box(box) for box in self.part_boxes if (box[2:] - box[:2]).max() < max_side]

    def follow_camera(self, movement: Array) -> None:
        self.outline = cv2.perspectiveTransform(self.outline[None], movement)[0]
        boxes = np.vstack([self.anchor_box, self.part_boxes])
        corners = cv2.perspectiveTransform(boxes.reshape(-1, 2, 2), movement)
        sizes = boxes[:, 2:] - boxes[:, :2]
        half_sizes = sizes * (np.hypot(*(corners[:, 1] - corners[:, 0]).T) / np.hypot(*sizes.T) / 2)[:, None]
        boxes = np.hstack([corners.mean(1) - half_sizes, corners.mean(1) + half_sizes])
        self.anchor_box, self.part_boxes = to_box(boxes[0]), boxes[1:]
        self.patch = self.features = None
        if self.classification:
            self.classification = replace(self.classification, box=to_box(boxes[1]))


type PieceTrack = Track[Appearance]


class FrameContext(NamedTuple):
    """`scale` converts to the downscaled frame. `jitter_px` is None while a hand-held camera moves."""

    image: Array
    time: float
    scale: float
    jitter_px: Array | None


class OutlineEstimator:
    """Learns the proportions of the deck from the cards whose center is known."""

    def __init__(self, piece_type: PieceType) -> None:
        self._piece_type = piece_type
        self._samples: deque[tuple[float, float, float]] = deque(maxlen=15)
        self._deck: tuple[float, ...] = _TYPICAL_DECK

    @property
    def mark_ratio(self) -> float:
        """The height of an index or a tile's face, in piece lengths."""
        return 1 / self._deck[2] if self._piece_type == "cards" else 1

    def add_outline(self, piece: Classification) -> Classification:
        """Return `piece`, which is in a rectified view, with an outline."""
        indices = [part for part in piece.parts if part.outline is None and part.face == piece.face]
        has_outline = piece.outline is not None and (piece.visible_fraction >= MIN_OUTLINE_FRACTION or not indices)
        right = complex(*piece.up) * 1j or 1
        if piece.outline is not None and has_outline:
            center, length = complex(*piece.outline.mean(0)), compute_length(piece.outline)
        elif self._piece_type == "tiles" or piece.face == BACK:
            kind = DetectionKind.from_piece_type(self._piece_type, piece.face == BACK)
            center, length = (
                complex(*get_box_center(piece.box)),
                estimate_piece_height(piece.box, compute_heading(piece.up), kind),
            )
        else:
            center, length = self._extrapolate_card(piece, indices, right)
        if indices and piece.is_confident and (has_outline or len(indices) > 1):
            height = estimate_index_height(piece)
            offset = (center - complex(*get_box_center(piece.box))) / right / height
            self._samples.append((abs(offset.real), offset.imag, length / height))
            self._deck = tuple(np.median(self._samples, axis=0).tolist())
        if has_outline:
            return piece
        corners = center + UNIT_QUAD @ (CARD_ASPECT_RATIO, 1j) * right * length / 2
        return replace(piece, outline=np.c_[corners.real, corners.imag])

    def _extrapolate_card(
        self, card: Classification, indices: list[Classification], right: complex
    ) -> tuple[complex, float]:
        across, along, length = self._deck
        height, start = estimate_index_height(card), complex(*get_box_center(card.box))
        offsets = [(complex(*get_box_center(index.box)) - start) / 2 / right / height for index in indices]
        offset = max(offsets, key=abs, default=0j)
        if offset.imag > 0.45:
            along, length = offset.imag, 2 * offset.imag + 1.4
        if abs(offset.real) > 0.45:
            across = offset.real
        return start + complex(across, along) * right * height, length * height


def compute_length(outline: Array) -> float:
    """Return the length of a piece along the direction that is not foreshortened."""
    return 2 * float(np.linalg.norm(compute_half_axes(outline) / (CARD_ASPECT_RATIO, 1), 2))


def get_bounding_box(points: Array) -> Box:
    return to_box(np.concatenate([points.min(0), points.max(0)]))


def draw_outline(mask: Array, outline: Array, scale: float, growth: float, value: int) -> Array:
    """Fill `outline`, enlarged by `growth`, in the downscaled `mask`."""
    corners = (outline.mean(0) + (outline - outline.mean(0)) * growth) * scale
    return cv2.fillConvexPoly(mask, np.round(corners - 0.5).astype(np.int32), (value,))


def crop_piece(frame: Array, box: Box) -> Array:
    width, height = box[2] - box[0], box[3] - box[1]
    margin = (CROP_SIDE - 1) * min(width, height)
    return cv2.getRectSubPix(frame, (round(width + margin), round(height + margin)), get_box_center(box).tolist())
