"""A layout in pixel coordinates, for finding the zone of a piece or an arm."""

import cv2
import numpy as np

from assistant.vision.calibration.layout import Layout, Polygon
from assistant.vision.observation import Zone
from assistant.vision.recognition.types import Array

# In piece lengths.
MAX_OUTSIDE_DISTANCE = 0.6
AMBIGUITY_MARGIN = 0.2


class Zones:
    """Positions are in layout pixels. `homography` maps them to the pixels of the current frame."""

    def __init__(self, layout: Layout, width: int, height: int) -> None:
        def convert_to_pixels(polygon: Polygon) -> Array:
            return np.asarray(np.multiply(polygon, (width, height)), np.float32)

        polygons: dict[Zone, Polygon | None] = {"dealer": layout.dealer, "dora": layout.dora, "used": layout.used}
        polygons |= {number: seat.pieces for number, seat in enumerate(layout.seats, 1)}
        self.outlines = {zone: convert_to_pixels(polygon) for zone, polygon in polygons.items() if polygon}
        self.bets = {number: convert_to_pixels(seat.bet) for number, seat in enumerate(layout.seats, 1) if seat.bet}
        self.homography = self._inverse_homography = np.eye(3)

    def set_homography(self, homography: Array) -> None:
        self.homography, self._inverse_homography = homography, np.linalg.inv(homography)

    def convert_to_layout(self, point: complex) -> complex:
        x, y, scale = self._inverse_homography @ (point.real, point.imag, 1)
        return complex(x, y) / float(scale)

    def find_zones(self, position: complex, piece_length_px: float) -> tuple[Zone, ...]:
        """Return the zone that contains or is nearest to `position`, then any others within `AMBIGUITY_MARGIN`."""
        depths = {
            zone: cv2.pointPolygonTest(outline, (position.real, position.imag), True) / piece_length_px
            for zone, outline in self.outlines.items()
        }
        min_depth = max(-MAX_OUTSIDE_DISTANCE, max(depths.values()) - AMBIGUITY_MARGIN)
        return tuple(sorted((zone for zone in depths if depths[zone] >= min_depth), key=lambda zone: -depths[zone]))

    def convert_to_frame(self, outline: Array) -> Array:
        return np.asarray(cv2.perspectiveTransform(outline[None], self.homography)[0])

    def draw_mask(self, outline: Array, shape: tuple[int, ...], scale: float) -> Array:
        corners = np.round(self.convert_to_frame(outline) * scale).astype(np.int32)
        return cv2.fillPoly(np.zeros(shape, np.uint8), [corners], (255,))
