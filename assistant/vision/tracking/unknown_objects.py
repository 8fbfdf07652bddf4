"""Objects with the shape and color of a face that no track explains. A piece must be asked about, never lost."""

import cv2
import numpy as np

from assistant.vision.motion.change_detection import ChangeDetector
from assistant.vision.recognition.types import Array, PieceType

# In piece lengths: the narrowest part that shows of a piece, and the limits of its longer side.
MIN_WIDTH = {"cards": 0.2, "tiles": 0.45}
MIN_LENGTH, MAX_LENGTH = 0.72, 2.5
MIN_FILL = 0.8  # of the enclosing rectangle; two chips side by side fill less
# Between two tiles only a strip may show, and its ink distinguishes it from the side of a tile.
MIN_STRIP_WIDTH, MIN_STRIP_FILL, MIN_INK_FRACTION = 0.2, 0.6, 0.15
FACE_COLOR_LEVELS = (24, 14, 18)


def find_unknown_outlines(
    detector: ChangeDetector, unexplained: Array, face_color: Array, length_px: float, piece_type: PieceType
) -> list[Array]:
    """Return a rectangle, in downscaled pixels, for each such object in the mask `unexplained`."""
    features = detector.current.features
    is_blank = cv2.inRange(features, face_color - FACE_COLOR_LEVELS, face_color + FACE_COLOR_LEVELS)
    table_color = np.median(detector.empty_table.features[::12, ::12].reshape(-1, 3), axis=0)
    is_pale_table = (np.abs(table_color - face_color) < np.multiply(FACE_COLOR_LEVELS, 1.3)).all()
    # On a table of the face's color, only the ink and the shadow at the edge show.
    mask = unexplained
    if not is_pale_table:
        if not detector.is_table_known:  # what lies beside a piece may have been in the first frame
            beside_pieces = cv2.dilate(detector.object_mask, np.ones((round(0.7 * length_px) | 1,) * 2, np.uint8))
            mask = mask | (beside_pieces & ~detector.object_mask & ~detector.occlusion.mask)
        mask = mask & is_blank
    if cv2.countNonZero(mask) < 0.08 * length_px**2:
        return []
    mask = cv2.morphologyEx(
        mask, cv2.MORPH_CLOSE, _create_disc((0.3 if piece_type == "tiles" or is_pale_table else 0.16) * length_px)
    )
    mask = cv2.subtract(mask, detector.object_mask)
    contours = _find_rectangles(mask, length_px, MIN_WIDTH[piece_type], MIN_FILL)
    if piece_type == "tiles" and not is_pale_table:
        cv2.fillPoly(mask, contours, (0,))
        strips = _find_rectangles(mask, length_px, MIN_STRIP_WIDTH, MIN_STRIP_FILL)
        contours += [strip for strip in strips if 1 - _measure_coverage(is_blank, strip) > MIN_INK_FRACTION]
    return [
        cv2.boxPoints((center, np.add(size, 1).tolist(), angle)) + 0.5
        for contour in contours
        if _measure_coverage(is_blank, contour) > 0.3
        for center, size, angle in [cv2.minAreaRect(contour)]
    ]


def _find_rectangles(mask: Array, length_px: float, min_width: float, min_fill: float) -> list[Array]:
    rectangles: list[Array] = []
    opened = cv2.morphologyEx(mask, cv2.MORPH_OPEN, _create_disc(min_width * length_px))
    for contour in cv2.findContours(opened, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        sides = np.add(cv2.minAreaRect(contour)[1], 1)
        area = cv2.contourArea(contour) + cv2.arcLength(contour, True) / 2
        if MIN_LENGTH * length_px <= max(sides) <= MAX_LENGTH * length_px and area >= min_fill * sides.prod():
            rectangles.append(contour)
    return rectangles


def _measure_coverage(mask: Array, contour: Array) -> float:
    return cv2.mean(mask, cv2.fillPoly(np.zeros_like(mask), [contour], (255,)))[0] / 255


def _create_disc(diameter_px: float) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (max(3, round(diameter_px) | 1),) * 2)
