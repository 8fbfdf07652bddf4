"""The choice among classifications that overlap too much to be separate pieces."""

import math
from dataclasses import replace

import cv2
import numpy as np

from assistant.vision.recognition.corners import estimate_index_height
from assistant.vision.recognition.crops import compute_heading, get_box_center
from assistant.vision.recognition.detector import compute_intersections
from assistant.vision.recognition.types import BACK, Array, Classification, PieceType

AMBIGUITY_RATIO = 0.75


def resolve_overlaps(results: list[Classification], piece_type: PieceType) -> list[Classification]:
    """Keep the most likely of overlapping results. Mark it uncertain if an alternative is nearly as likely."""
    boxes = np.array([result.box for result in results]).reshape(-1, 4)
    is_intersecting = compute_intersections(boxes, boxes) > 0
    weights = [result.score * result.confidence for result in results]
    selected: dict[int, Classification] = {}
    for row in np.argsort(weights)[::-1].tolist():
        result = results[row]
        conflicts = [
            other
            for other in selected
            if is_intersecting[row, other] and _is_same_region(selected[other], result, piece_type)
        ]
        if not conflicts:
            selected[row] = result
            continue
        is_disagreement = result.is_confident and all(result.face != selected[other].face for other in conflicts)
        if is_disagreement and weights[row] > AMBIGUITY_RATIO * weights[conflicts[0]]:
            selected[conflicts[0]] = replace(selected[conflicts[0]], is_confident=False)
    return list(selected.values())


def _is_same_region(a: Classification, b: Classification, piece_type: PieceType) -> bool:
    """Return True if `a` and `b` overlap too much to be two pieces. At the wrong scale, half a 4p reads as a 2p."""
    are_whole_cards = a.outline is not None and b.outline is not None
    if (
        piece_type == "cards"
        and not are_whole_cards
        and (a.face == BACK, a.outline is None) != (b.face == BACK, b.outline is None)
    ):
        return False
    first, second = _get_outline(a, piece_type), _get_outline(b, piece_type)
    smaller, larger = sorted(map(cv2.contourArea, (first, second)))
    intersection = cv2.intersectConvexConvex(first, second)[0]
    if are_whole_cards or (piece_type == "cards" and a.face == BACK):  # whole cards can overlap
        max_fraction = 0.55 if are_whole_cards and a.face == b.face else 0.8
        return intersection > max_fraction * smaller and (are_whole_cards or smaller < 0.6 * larger)
    return intersection > (0.45 if piece_type == "cards" else 0.58) * smaller


def _get_outline(result: Classification, piece_type: PieceType) -> Array:
    """Return the quad of `result`. An index is rotated, because the bounding boxes in a fan of cards overlap."""
    if result.outline is not None:
        return result.outline
    if piece_type == "cards" and result.face != BACK and any(result.up):
        height = estimate_index_height(result)
        return cv2.boxPoints(
            (get_box_center(result.box).tolist(), (0.42 * height, height), math.degrees(compute_heading(result.up)))
        )
    return cv2.boxPoints((get_box_center(result.box).tolist(), np.subtract(result.box[2:], result.box[:2]).tolist(), 0))
