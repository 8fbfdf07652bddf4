"""The last few seconds of frames, for dating a piece that arrived under an arm."""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from assistant.vision.motion.preprocessing import KERNEL_3, Roi
from assistant.vision.recognition.types import Array

UNKNOWN_SECONDS = 3.0  # subtracted from the oldest frame's time if no frame shows the position without the piece
PRESENT_SIMILARITY, UNCHANGED_SIMILARITY = 0.75, 0.9
HOVER_SECONDS = 2.5
MIN_PATTERN_LEVELS, MIN_PATTERN_CORRELATION = 8, 0.8
_SAME_LEVELS = (10, 7, 7)
_SHADED_LEVELS = (26, 10, 13)  # how far a hand's shadow moves a back's color
_MIN_GLIMPSE_PX = 4


class _Entry(NamedTuple):
    time: float
    features: Array
    occlusion_mask: Array


class FrameHistory:
    def __init__(self, max_seconds: float) -> None:
        self._max_seconds = max_seconds
        self._entries: deque[_Entry] = deque()
        self._movements: deque[tuple[float, Array]] = deque()  # each with the time of the last frame before it

    def append(self, time: float, features: Array, occlusion_mask: Array) -> None:
        self._entries.append(_Entry(time, features, occlusion_mask))
        while self._entries[0].time < time - self._max_seconds:
            self._entries.popleft()
        while self._movements and self._movements[0][0] < self._entries[0].time:
            self._movements.popleft()

    def follow_camera(self, movement: Array) -> None:
        self._movements.append((self._entries[-1].time, np.linalg.inv(movement)))

    def find_arrival(self, roi: Roi) -> tuple[float, float]:
        """Return the times between which `roi` came to look as it does in the newest frame."""
        patches = self._crop_entries(roi)
        first = len(patches) - 1
        for index in reversed(range(first)):
            if compute_similarity(patches[index].features, patches[-1].features) >= PRESENT_SIMILARITY:
                first = index
            elif _is_unoccluded(patches, index):
                # What lay there before may still show beside the arm, or again after the arm has passed.
                unchanged = (
                    p
                    for p in reversed(patches[index:first])
                    if compute_similarity(p.features, patches[index].features) >= UNCHANGED_SIMILARITY
                )
                return next(unchanged).time, patches[first].time
        return patches[0].time - UNKNOWN_SECONDS, patches[first].time

    def find_first_sighting(self, roi: Roi, surroundings: Roi, absent_time: float, present_time: float) -> float:
        """Return when the pattern now in `roi` first showed in `surroundings`. It may have been nudged since."""
        template = self._entries[-1].features[roi][..., 0]
        for patch in self._crop_entries(surroundings) if template.size and template.std() > MIN_PATTERN_LEVELS else ():
            if absent_time < patch.time < present_time:
                scores = cv2.matchTemplate(patch.features[..., 0], template, cv2.TM_CCOEFF_NORMED)
                if scores.max() > MIN_PATTERN_CORRELATION:
                    return patch.time
        return present_time

    def find_last_glimpse(self, center: Roi, surroundings: Roi, seen_time: float, gone_time: float) -> float:
        """Return when a back, last seen whole at `seen_time`, last showed between fingers before `gone_time`."""
        patches = self._crop_entries(surroundings)
        earlier = [patch for patch in patches if seen_time <= patch.time < gone_time]
        if len(earlier) < 2 or earlier[0].time > seen_time:
            return seen_time
        inside = np.zeros(self._entries[-1].occlusion_mask.shape, bool)
        inside[center] = True
        inside = inside[surroundings]
        color = np.median(earlier[0].features[inside], axis=0)

        def match_color(patch: _Entry) -> Array:
            return cv2.inRange(patch.features, color - _SHADED_LEVELS, color + _SHADED_LEVELS)

        # The turned tile's side still has that color, and so may the cloth or a sleeve.
        before, side = (cv2.dilate(match_color(patch), KERNEL_3) > 0 for patch in (earlier[0], patches[-1]))
        for patch in reversed(earlier[1:]) if before.mean() < 0.5 else ():
            glimpse = (match_color(patch) > 0) & ~side
            if (glimpse & inside).sum() >= _MIN_GLIMPSE_PX + 4 * (glimpse & ~before).sum():
                return patch.time
        return seen_time

    def _crop_entries(self, roi: Roi) -> list[_Entry]:
        """Return that part of the table in each frame, oldest first, back to where it was last out of view."""
        height, width = self._entries[-1].occlusion_mask[roi].shape
        corner, movements, patches = np.array([roi[1].start, roi[0].start, 1.0]), list(self._movements), []
        for entry in reversed(self._entries):
            while movements and movements[-1][0] >= entry.time:
                corner = movements.pop()[1] @ corner
                x, y = np.round(corner[:2] / corner[2]).astype(int).tolist()
                roi = np.s_[max(0, y) : max(0, y + height), max(0, x) : max(0, x + width)]
            if entry.occlusion_mask[roi].shape != (height, width):
                break
            patches.append(_Entry(entry.time, entry.features[roi], entry.occlusion_mask[roi]))
        return patches[::-1]


def _is_unoccluded(patches: list[_Entry], index: int) -> bool:
    """A hand of the table's own color is not always in the mask, but it was not there some seconds earlier."""
    patch = patches[index]
    if patch.occlusion_mask.any():
        return False
    earlier = [p for p in patches[:index:4] if p.time < patch.time - HOVER_SECONDS and not p.occlusion_mask.any()]
    return not earlier or any(
        compute_similarity(other.features, patch.features) >= PRESENT_SIMILARITY for other in reversed(earlier)
    )


def compute_similarity(first: Array, second: Array) -> float:
    """Return the fraction of pixels that are equal but for a shadow, and for jitter at edges."""
    if not first.size:
        return 1
    difference: Array = cv2.subtract(first, second, dtype=cv2.CV_32F)
    difference[..., 0] -= max(-25, min(25, cv2.mean(difference)[0]))
    contrast = cv2.min(*(cv2.morphologyEx(patch, cv2.MORPH_GRADIENT, KERNEL_3) for patch in (first, second)))
    return float((np.abs(difference) <= contrast * np.float32(0.25) + _SAME_LEVELS).all(axis=2).mean())
