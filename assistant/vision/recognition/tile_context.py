"""Adjustment of a tile's probabilities by its neighbors. All tiles of a set have the same size and face color."""

import math
from collections.abc import Sequence

import numpy as np

from assistant.vision.recognition.crops import (
    compute_heading,
    compute_relative_aspect,
    crop_rotated,
    estimate_piece_height,
    get_box_center,
    get_box_size,
)
from assistant.vision.recognition.types import BACK, TILES, Array, Classification, DetectionKind

WHITE_DRAGON = "5z"
BLANK_INDICES = [TILES.index(WHITE_DRAGON), len(TILES)]  # of 白 and of the back
NEIGHBOR_COUNT, MIN_BACK_COUNT = 4, 3
# Colors and sizes are compared as logarithms. Penalties are log odds, too small to overturn a confident result.
SAME_TINT_DISTANCE, OTHER_TINT_DISTANCE = 0.035, 0.115
BACK_PENALTY, NONE_PENALTY = 3.5, 2.0
SIZE_TOLERANCE, FRAGMENT_SIZE_THRESHOLD, FRAGMENT_PENALTY = 0.2, 0.16, 3.0
MAX_HEADING_ERROR = 0.1
COVERED_DISTORTIONS, MAX_COVERED_DOUBT = (0.11, 0.21), 0.13


def apply_tile_context(tile: Classification, frame: Array, others: Sequence[Classification]) -> Array:
    """Return the probabilities of `tile`, adjusted by the size and color of the nearest confident `others`."""
    center, min_distance = get_box_center(tile.box), 0.4 * get_box_size(tile.box)  # a closer box shows this tile
    neighbors = [o for o in others if o.is_confident and math.dist(get_box_center(o.box), center) > min_distance]
    neighbors.sort(key=lambda other: math.dist(other.box, tile.box))
    probabilities = (
        _apply_color_context(tile, frame, neighbors)
        if tile.probabilities[BLANK_INDICES].sum() > 0.1
        else tile.probabilities.copy()
    )
    size_ratios = [_compute_log_size_ratio(other, tile) for other in neighbors[:NEIGHBOR_COUNT]]
    shortfall = min(size_ratios) if len(size_ratios) > 1 else 0
    if shortfall > FRAGMENT_SIZE_THRESHOLD:
        probabilities[-1] *= np.exp(FRAGMENT_PENALTY)  # half a 4p reads as a confident 2p
    probabilities = probabilities / probabilities.sum()
    # A tile may be partly covered if it is smaller than the faces around it, and of another shape than any of them.
    faces = [other for other in neighbors[:NEIGHBOR_COUNT] if other.face != BACK]
    distortion = min((abs(_compute_distortion(other) - _compute_distortion(tile)) for other in faces), default=0)
    doubt = np.interp(distortion, COVERED_DISTORTIONS, (0, MAX_COVERED_DOUBT)) * (len(faces) > 1 and shortfall > 0.02)
    probabilities *= 1 - doubt
    probabilities[-1] += doubt
    return np.asarray(probabilities)


def _apply_color_context(tile: Classification, frame: Array, neighbors: list[Classification]) -> Array:
    """Shift probability between 白 and the back. Without context, a pale back under tinted light looks like 白."""
    probabilities = tile.probabilities.copy()
    printed_faces = [other for other in neighbors if other.face not in (WHITE_DRAGON, BACK)][:NEIGHBOR_COUNT]
    nearest = printed_faces or [other for other in neighbors if other.face == BACK][:NEIGHBOR_COUNT]
    is_monochrome = np.ptp(frame[::16, ::16], axis=2).max() < 8
    if is_monochrome or not (printed_faces or len(nearest) >= MIN_BACK_COUNT):
        return probabilities
    differences = tile.base_color - np.array([other.base_color for other in nearest])
    whiteness = _score_face_similarity(differences) if printed_faces else _score_back_contrast(differences)
    probabilities[BLANK_INDICES[0]] *= np.exp(BACK_PENALTY * whiteness)
    probabilities[BLANK_INDICES] *= tile.probabilities[BLANK_INDICES].sum() / probabilities[BLANK_INDICES].sum()
    if min(abs(_compute_log_size_ratio(other, tile)) for other in nearest) < SIZE_TOLERANCE:
        probabilities[-1] /= np.exp(NONE_PENALTY * max(whiteness, 0))
    return probabilities


def _score_face_similarity(differences: Array) -> float:
    """Return a score from -1 to 1. Lightness counts too, because a gray or black back has the same tint as a face."""
    tint, lightness = np.ptp(differences, axis=1).min(), np.abs(differences.mean(1)).min()
    return float(
        min(
            np.interp(tint, (SAME_TINT_DISTANCE, OTHER_TINT_DISTANCE), (1, -1)),
            np.interp(lightness, (0.25, 0.6), (1, 0)),
        )
    )


def _score_back_contrast(differences: Array) -> float:
    """Return a score from 0 to 1. Only tint counts: uneven light and glare change all three channels about equally."""
    return float(np.interp(np.ptp(differences, axis=1).min(), (0.3, 0.6), (0, 1))) * bool(differences.mean(1).min() > 0)


def _compute_log_size_ratio(a: Classification, b: Classification) -> float:
    return math.log(_estimate_height(a) / _estimate_height(b))


def _compute_distortion(tile: Classification) -> float:
    heading = compute_heading(tile.up) if any(tile.up) else math.pi / 4  # with no heading, expect a square box
    return math.log(compute_relative_aspect(tile.box, heading, DetectionKind.TILE_FACE))


def _estimate_height(tile: Classification) -> float:
    """Near an image axis, a small error in the heading would change the estimate by as much as a covered edge does."""
    heading = compute_heading(tile.up) if min(map(abs, tile.up)) > MAX_HEADING_ERROR else 0
    return estimate_piece_height(tile.box, heading, DetectionKind.TILE_FACE)


def measure_base_color(frame: Array, tile: Classification) -> Array:
    """Return the logarithm of the median BGR color of the lightest pixels of `tile`."""
    x1, y1, x2, y2 = tile.box
    pixels = crop_rotated(frame, get_box_center(tile.box), 0, 0.7 * min(x2 - x1, y2 - y1) + 1, 16, 16).reshape(-1, 3)
    return np.asarray(np.log(np.median(pixels[np.argsort(pixels.min(1))[-50:]], axis=0) + 8))
