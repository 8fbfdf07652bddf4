"""The geometry of the indices at the corners of a card."""

import numpy as np

from assistant.vision.recognition.crops import compute_heading, estimate_piece_height, get_box_center
from assistant.vision.recognition.geometry import compute_half_axes
from assistant.vision.recognition.types import Array, Classification, DetectionKind


def estimate_index_height(index: Classification) -> float:
    return estimate_piece_height(index.box, compute_heading(index.up), DetectionKind.CARD_INDEX)


def is_same_card(a: Classification, b: Classification) -> bool:
    """Return True if the positions and headings of `a` and `b` fit two corners of one card. Faces are ignored.

    The bounds allow jumbo indices, four-corner decks and oblique views, so adjacent cards in a row may also pass.
    """
    heights = estimate_index_height(a), estimate_index_height(b)
    if not any(a.up) or not any(b.up):  # a custom model gives no heading
        return bool(np.hypot(*(get_box_center(b.box) - get_box_center(a.box))) < 9 * max(heights))
    alignment = float(np.dot(a.up, b.up))
    if max(heights) > 2 * min(heights) or abs(alignment) < 0.75:
        return False
    up = np.add(a.up, np.sign(alignment) * np.array(b.up))
    up /= np.hypot(*up)
    x, y = (get_box_center(b.box) - get_box_center(a.box)) / np.mean(heights)
    down, across = -(x * up[0] + y * up[1]), abs(x * up[1] - y * up[0])
    if alignment > 0:  # along the top edge
        return bool(0.9 < across < 7 and abs(down) < 0.3 + 0.5 * across)
    return bool(0.9 < down < 8 and across < 1.8 * down + 1)


def locate_on_card(index: Classification, outline: Array) -> Array:
    """Return the center of `index` in the coordinates of a card, whose edges are at -1 and 1."""
    return np.asarray(np.linalg.solve(compute_half_axes(outline), get_box_center(index.box) - outline.mean(0)))


def is_corner_of(index: Classification, outline: Array) -> bool:
    """Return True if `index` lies at a corner of `outline`, with its top towards the nearer short edge."""
    across, along = locate_on_card(index, outline)
    up = np.linalg.solve(compute_half_axes(outline), index.up)
    return bool(0.3 < abs(across) < 1.15 and 0.3 < abs(along) < 1.08 and up[1] * np.sign(along) > 0.7 * np.hypot(*up))
