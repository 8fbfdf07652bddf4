"""The zones of a layout in the downscaled frame: which are occluded, and the chips in each bet zone."""

import cv2
import numpy as np

from assistant.vision.calibration.layout import Layout
from assistant.vision.calibration.zones import Zones
from assistant.vision.chip_counter import count_chips
from assistant.vision.motion.change_detection import ChangeDetector
from assistant.vision.motion.occlusion import OcclusionDetector
from assistant.vision.observation import Zone
from assistant.vision.recognition.types import Array

MIN_OCCLUDED_FRACTION, MIN_CHANGED_FRACTION = 0.03, 0.005
MIN_RESTING_FRACTION = 0.2  # no piece arrives under a hand that rests, so it may cover more of a zone
TABLE_MARGIN_PX = 15


class ZoneMonitor:
    """`play_mask` covers every zone but that of the used pieces. Arms come from `outside_mask`."""

    def __init__(self, layout: Layout, frame_shape: tuple[int, ...], mask_shape: tuple[int, ...]) -> None:
        self.zones = Zones(layout, frame_shape[1], frame_shape[0])
        self._mask_shape, self._scale = mask_shape[:2], mask_shape[1] / frame_shape[1]
        self._chips: dict[int, tuple[int, int]] = {}
        self._occluded_zones: set[Zone] = set()
        self._stale_seats = set(self.zones.bets)
        self._draw_masks()

    def follow_camera(self, movement: Array) -> None:
        self.zones.set_homography(movement @ self.zones.homography)
        self._draw_masks()

    def find_occluded_zones(self, occlusion: OcclusionDetector) -> set[Zone]:
        """Return the zones in which an arm could be hiding a piece."""
        zones = self._find_covered_zones(occlusion.active_mask)
        if occlusion.mask is not occlusion.active_mask:
            zones |= self._find_covered_zones(occlusion.mask, MIN_RESTING_FRACTION)
        return zones

    def _find_covered_zones(self, mask: Array, min_fraction: float = MIN_OCCLUDED_FRACTION) -> set[Zone]:
        return {zone for zone, area in self._areas.items() if area.measure_coverage(mask) > min_fraction}

    def search_cleared_zones(self, detector: ChangeDetector) -> None:
        """Request a search of each zone that an arm has left. The detector may have missed a piece there."""
        occluded = self._find_covered_zones(detector.occlusion.active_mask)
        for zone in self._occluded_zones - occluded - {"used"}:
            detector.request_search(self._areas[zone].roi)
        self._occluded_zones = occluded

    def update_chips(self, frame: Array, detector: ChangeDetector) -> dict[int, tuple[int, int]]:
        """Return the counts by seat. A bet zone is counted once each time that it has changed and is clear again."""
        for seat, area in self._bet_areas.items():
            if area.measure_coverage(detector.changed) > MIN_CHANGED_FRACTION:
                self._stale_seats.add(seat)
            if (
                seat in self._stale_seats
                and area.measure_coverage(detector.occlusion.active_mask) <= MIN_OCCLUDED_FRACTION
            ):
                self._stale_seats.discard(seat)
                self._chips.pop(seat, None)
                if counts := count_chips(frame, self.zones.convert_to_frame(self.zones.bets[seat])):
                    self._chips[seat] = counts
            elif seat not in self._chips and area.measure_coverage(detector.occlusion.active_mask):
                self._stale_seats.add(seat)
        return dict(self._chips)

    def _draw_masks(self) -> None:
        def draw_mask(outline: Array) -> Array:
            return self.zones.draw_mask(outline, self._mask_shape, self._scale)

        masks = {zone: draw_mask(outline) for zone, outline in self.zones.outlines.items()}
        self._areas = {zone: _Area(mask) for zone, mask in masks.items()}
        self._bet_areas = {seat: _Area(draw_mask(outline)) for seat, outline in self.zones.bets.items()}
        corners = self.zones.convert_to_frame(np.vstack([*self.zones.outlines.values(), *self.zones.bets.values()]))
        hull = cv2.convexHull(np.round(corners * self._scale).astype(np.int32))
        self.outside_mask: Array = cv2.fillConvexPoly(np.full(self._mask_shape, 255, np.uint8), hull, (0,))
        cv2.polylines(self.outside_mask, [hull], True, (0,), 2 * TABLE_MARGIN_PX)
        self.play_mask: Array = np.maximum.reduce([mask for zone, mask in masks.items() if zone != "used"])


class _Area:
    def __init__(self, mask: Array) -> None:
        x, y, width, height = cv2.boundingRect(mask)
        self.roi = np.s_[y : y + height, x : x + width]
        self._mask = mask[self.roi]

    def measure_coverage(self, mask: Array) -> float:
        return cv2.mean(mask[self.roi], self._mask)[0] / 255 if self._mask.size else 0
