"""Recognition in a still image of unknown scale and slant."""

import math
from dataclasses import replace

import numpy as np

from assistant.vision.recognition.crops import get_box_center, get_box_size
from assistant.vision.recognition.detector import suppress_duplicates, to_box
from assistant.vision.recognition.overlaps import resolve_overlaps
from assistant.vision.recognition.recognizer import Recognizer
from assistant.vision.recognition.rectification import RectifiedView
from assistant.vision.recognition.types import Array, Classification, Detection, DetectionKind

SEARCH_SIZES_PX = (128, 320, 640, 1280)
MAX_SEARCH_SIZE_PX = 2240  # used only if the pieces are small
SMALL_MARK_SIZES_PX = {"cards": 16, "tiles": 26}  # of an index or a tile, in the detector's input
MARK_FRACTIONS = {DetectionKind.CARD_FACE: 0.2, DetectionKind.CARD_BACK: 0.2}
MAGNIFIED_TILE_SIZE_PX = 48
MIN_SCORE = 0.1
MIN_REFERENCE_CONFIDENCE, MIN_REFERENCE_SCORE = 0.97, 0.68
MIN_RECTIFIED_STRETCH = 1.4
LOW_ANGLE_STRETCH = 2.2  # tried if no piece is found from which to estimate the slant
POSE_SAMPLE_COUNT = 12


def recognize_pieces(recognizer: Recognizer, image: Array) -> list[Classification]:
    """Return one classification per physical piece. A card has the box of its most confident index, if it has one."""
    view, detections = RectifiedView(image), _detect_multiscale(recognizer, image)
    stretch = _estimate_stretch(recognizer, image, detections)
    if max(stretch, 1 / stretch) >= MIN_RECTIFIED_STRETCH:
        view = RectifiedView(image, stretch=stretch)
        detections = _detect_multiscale(recognizer, view.image)
    pieces = recognizer.read_pieces(view.image, detections)
    if recognizer.piece_type == "tiles":
        pieces = _reject_size_outliers(pieces)
    return [view.convert_to_frame(piece) for piece in pieces]


def classify_image(recognizer: Recognizer, image: Array) -> list[Classification]:
    """Return one classification per card index, tile and back, without rectification."""
    detections = [d for d in _detect_multiscale(recognizer, image) if d.kind is not DetectionKind.CARD_FACE]
    results = resolve_overlaps(recognizer.classify(image, detections), recognizer.piece_type)
    return _reject_size_outliers(results) if recognizer.piece_type == "tiles" else results


def _estimate_stretch(recognizer: Recognizer, image: Array, detections: list[Detection]) -> float:
    slants = recognizer.estimate_slants(
        image, [d for d in detections if d.kind is not DetectionKind.CARD_FACE][:POSE_SAMPLE_COUNT]
    )
    if slants is None:
        return 1
    return math.exp(np.median(slants[:, 0])) if len(slants) else LOW_ANGLE_STRETCH


def _detect_multiscale(recognizer: Recognizer, image: Array) -> list[Detection]:
    if not recognizer.needs_scale:
        return recognizer.detect(image)
    long_side_px = max(image.shape[:2])
    scales = sorted({min(1.5, side / long_side_px) for side in SEARCH_SIZES_PX})
    detections = [detection for scale in scales for detection in recognizer.detect(image, scale, MIN_SCORE)]
    sizes = [get_box_size(d.box) * MARK_FRACTIONS.get(d.kind, 1) for d in detections if d.score > 0.5]
    max_scale = min(1, MAX_SEARCH_SIZE_PX / long_side_px)
    if max_scale > 1.3 * scales[-1] and (
        not sizes or np.percentile(sizes, 25) * scales[-1] < SMALL_MARK_SIZES_PX[recognizer.piece_type]
    ):
        detections += recognizer.detect(image, max_scale, MIN_SCORE)
    if recognizer.piece_type == "tiles" and sizes and np.median(sizes) < MAGNIFIED_TILE_SIZE_PX / 1.3:
        detections += _detect_magnified(recognizer, image, detections, float(np.median(sizes)))
    return suppress_duplicates(detections, recognizer.piece_type)


def _detect_magnified(
    recognizer: Recognizer, image: Array, detections: list[Detection], size_px: float
) -> list[Detection]:
    """Search again around `detections`. The seams of a row of small tiles show only when they are enlarged."""
    boxes = np.array([detection.box for detection in detections if detection.score > 0.3])
    view = RectifiedView(image, to_box(np.r_[boxes[:, :2].min(0) - 3 * size_px, boxes[:, 2:].max(0) + 3 * size_px]))
    scale = min(MAGNIFIED_TILE_SIZE_PX / size_px, MAX_SEARCH_SIZE_PX / max(view.image.shape))
    return [replace(d, box=view.convert_box_to_frame(d.box)) for d in recognizer.detect(view.image, scale, MIN_SCORE)]


def _reject_size_outliers(tiles: list[Classification]) -> list[Classification]:
    """Demote each tile whose size differs from that of nearby reference tiles: it may be a label or a book."""
    references = [
        tile for tile in tiles if tile.confidence > MIN_REFERENCE_CONFIDENCE and tile.score > MIN_REFERENCE_SCORE
    ]
    if len(references) < 3:
        return tiles
    centers = np.array([get_box_center(tile.box) for tile in references])
    sizes = np.array([get_box_size(tile.box) for tile in references])

    def has_typical_size(tile: Classification) -> bool:
        nearest = [
            row for row in np.argsort(np.hypot(*(centers - get_box_center(tile.box)).T)) if references[row] is not tile
        ]
        return bool(
            np.abs(np.log(sizes[nearest[:8]] / get_box_size(tile.box))).min() < np.log(2 if tile in references else 1.6)
        )

    return [
        tile if has_typical_size(tile) else replace(tile, is_confident=False)
        for tile in tiles
        if tile.is_confident or has_typical_size(tile)
    ]
