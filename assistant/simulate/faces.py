"""Rasterization of the vector drawings in `art`."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from assistant import art

Image = NDArray[np.uint8]
CARD_SIZE_PX, TILE_SIZE_PX = (240, 336), (120, 160)
_OVERSAMPLING, _FRACTION_BITS = 3, 4


@cache
def render_face(name: str) -> Image:
    """Return the upright face `name` in BGR, with square corners. The array is cached, and therefore read-only."""
    return rasterize_drawing(art.draw_face(name), TILE_SIZE_PX if name in art.TILE_NAMES else CARD_SIZE_PX)


@cache
def render_back(piece_type: str) -> Image:
    return rasterize_drawing(art.draw_back(piece_type), TILE_SIZE_PX if piece_type == "tiles" else CARD_SIZE_PX)


def rasterize_drawing(drawing: art.Drawing, size: tuple[int, int]) -> Image:
    # OpenCV's antialiasing widens every shape by a pixel, so oversample instead.
    width, height = size[0] * _OVERSAMPLING, size[1] * _OVERSAMPLING
    canvas = np.empty((height, width, 3), np.uint8)
    cv2.rectangle(canvas, (0, 0), (width, height), drawing.background[::-1], cv2.FILLED)
    scale, fixed_point_scale = np.array([width / drawing.width, height / drawing.height]), 1 << _FRACTION_BITS
    for shape in drawing.shapes:
        color = shape.color[::-1]
        points = np.array([shape.center] if isinstance(shape, art.Disc) else shape.points)
        fixed_points = ((points * scale - 0.5) * fixed_point_scale).round().astype(np.int32)
        if isinstance(shape, art.Disc):
            cv2.circle(
                canvas,
                fixed_points[0].tolist(),
                round(shape.radius * scale[0] * fixed_point_scale),
                color,
                -1,
                shift=_FRACTION_BITS,
            )
        elif isinstance(shape, art.Fill):
            cv2.fillPoly(canvas, [fixed_points], color, shift=_FRACTION_BITS)
        else:
            cv2.polylines(
                canvas, [fixed_points], False, color, max(1, round(shape.width * scale[0])), shift=_FRACTION_BITS
            )
    image = np.asarray(cv2.resize(canvas, size, interpolation=cv2.INTER_AREA), np.uint8)
    image.flags.writeable = False
    return image
