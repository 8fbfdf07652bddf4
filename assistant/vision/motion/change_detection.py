"""What has changed on the table, and where a search is due. Masks are uint8, 0 or 255, and of the downscaled frame."""

from collections import deque

import cv2
import numpy as np

from assistant.vision.config import MotionConfig
from assistant.vision.motion.frame_history import FrameHistory, compute_similarity
from assistant.vision.motion.lighting import LightingModel
from assistant.vision.motion.occlusion import OcclusionDetector
from assistant.vision.motion.preprocessing import KERNEL_5, Roi, Snapshot, threshold_patches, warp_image
from assistant.vision.recognition.types import Array

# Of luma and the two chromas. Compression makes chroma flicker, and a shadow changes only luma.
MOTION_WEIGHTS, FOREGROUND_WEIGHTS = np.array([[1, 0.45, 0.45]]), np.array([[0.45, 1, 1]])
FOREGROUND_NOISE_RATIO = 1.35
RECALIBRATION_FRACTION = 0.6
EMPTY_TABLE_SIMILARITY = 0.85
NOISE_FRAME_COUNT = 60
# Hands seldom change many spots in one frame, so frames that do raise the foreground threshold, in levels.
MAX_SPOT_COUNT, MAX_FLICKER_LEVELS, FLICKER_RISE, FLICKER_DECAY = 5, 8, 0.25, 0.04


class ChangeDetector:
    """Keeps two references: the background as it last lay unoccluded, and the table with no pieces on it.

    `changed` holds what the last frame added to the background. `object_mask` is set by the caller to the pixels
    that pieces cover.
    """

    def __init__(self, features: Array, time: float, config: MotionConfig, *, is_empty: bool = False) -> None:
        """`is_empty`: `features` is known to show the table without pieces."""
        self._config, self._start_time, self.is_table_known = config, time, is_empty
        self.current = Snapshot.from_features(features)
        self.empty_table = self.current.copy()
        self.occlusion = OcclusionDetector(self.current, config)
        self._lighting = LightingModel(features.shape)
        self._noise_samples: deque[float] = deque(maxlen=NOISE_FRAME_COUNT)
        self._noise_levels = self._flicker_levels = 0.0
        self.changed: Array = np.zeros(features.shape[:2], np.uint8)
        self.object_mask: Array = self.changed.copy()
        self.is_unrecognizable = False
        self.reset_background(time)

    @property
    def is_idle(self) -> bool:
        """True if nothing is moving or awaits a search."""
        return not (cv2.countNonZero(self.occlusion.active_mask) or cv2.countNonZero(self._pending))

    def reset_background(self, time: float) -> None:
        """Take the current frame as unoccluded, and search all of it."""
        self._background = self.current.copy()
        self.occlusion.clear_masks()
        self.history = FrameHistory(self._config.history_seconds)
        self.history.append(time, self.current.features, self.occlusion.mask)
        self._pending: Array = np.full_like(self.changed, 255)

    def update(self, features: Array, time: float, movement: Array | None, *, is_handheld: bool = False) -> None:
        """`movement` is the homography by which the camera moved since the last call, if it did."""
        config, occlusion, previous = self._config, self.occlusion, self.current
        is_camera_moving = is_handheld and movement is not None
        if movement is not None:
            self.empty_table = self.empty_table.warp(movement, previous.features)
        features = self._lighting.normalize_features(features, self.empty_table.features, occlusion.mask)
        self.current = Snapshot.from_features(features)
        if movement is not None:
            self._follow_camera(movement)
        if is_camera_moving:
            motion = np.zeros_like(self.changed)
        else:
            previous = previous if movement is None else previous.warp(movement, features)
            difference = self.current.compute_difference(previous, MOTION_WEIGHTS, config.contrast_tolerance)
            self._update_noise(difference)
            motion = threshold_patches(difference, max(config.motion_levels, config.noise_factor * self._noise_levels))
        foreground = self._find_objects(self._background)
        self.is_unrecognizable = cv2.countNonZero(foreground) > RECALIBRATION_FRACTION * foreground.size
        was_active = occlusion.active_mask
        elapsed_seconds = time - self._start_time
        occlusion.update(
            foreground,
            motion,
            self.current,
            self.empty_table,
            elapsed_seconds,
            is_camera_moving=is_camera_moving,
        )
        # An arm of the table's own color shows only by its motion, and must not become background.
        settled = ~(occlusion.mask | cv2.dilate(motion, KERNEL_5, iterations=2))
        self.changed = foreground & settled
        self._flicker_levels = max(0, self._flicker_levels - FLICKER_DECAY)
        if cv2.countNonZero(self.changed):
            self.changed &= cv2.threshold(
                cv2.blur(self.changed, (7, 7)), 255 * config.min_change_area_px / 49, 255, cv2.THRESH_BINARY
            )[1]
            spot_count = (
                0
                if is_camera_moving
                else len(cv2.findContours(self.changed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])
            )
            self._flicker_levels = min(
                MAX_FLICKER_LEVELS, self._flicker_levels + FLICKER_RISE * (spot_count > MAX_SPOT_COUNT)
            )
            self._pending |= self.changed
        if occlusion.mask is not occlusion.active_mask:  # a piece may lie at the fingertips of an arm that came to rest
            self._pending |= was_active & ~occlusion.active_mask & occlusion.mask & foreground
        self.current.copy_to(self._background, settled)
        self.history.append(time, features, occlusion.mask)

    def find_unexplained(self) -> Array:
        """Return the unoccluded pixels that differ from the empty table and belong to no piece."""
        return cv2.subtract(self._find_objects(self.empty_table), cv2.bitwise_or(self.occlusion.mask, self.object_mask))

    def was_on_empty_table(self, roi: Roi) -> bool:
        """Return True if `roi` looks as it did at setup, when it cannot have held a piece."""
        current, empty = self.current.features[roi], self.empty_table.features[roi]
        return self.is_table_known and compute_similarity(current, empty) >= EMPTY_TABLE_SIMILARITY

    def take_search_mask(self) -> Array:
        """Return the pixels that await a search and are clear of active occluders. They no longer await one."""
        mask: Array = cv2.subtract(self._pending, cv2.dilate(self.occlusion.active_mask, KERNEL_5))
        self._pending ^= mask
        return mask

    def request_search(self, area: Roi | Array) -> None:
        if isinstance(area, tuple):
            self._pending[area] = 255
        else:
            self._pending |= area

    def _find_objects(self, reference: Snapshot) -> Array:
        config = self._config
        difference = self.current.compute_difference(reference, FOREGROUND_WEIGHTS, config.contrast_tolerance)
        levels = max(config.foreground_levels, FOREGROUND_NOISE_RATIO * config.noise_factor * self._noise_levels)
        return threshold_patches(difference, levels + self._flicker_levels)

    def _update_noise(self, difference: Array) -> None:
        """Noise is what the calmest recent frames show. Compression makes it rare but large, so take a high rank."""
        sample = difference[::6, ::6].ravel()
        ranks = [int(fraction * sample.size) for fraction in (0.75, 0.995)]
        typical, rare = np.partition(sample, ranks)[ranks].tolist()
        self._noise_samples.append(min(rare, 3 * typical + 5))  # an arm raises the second, and seldom the first
        self._noise_levels = sorted(self._noise_samples)[len(self._noise_samples) // 4]

    def _follow_camera(self, movement: Array) -> None:
        self._background = self._background.warp(movement, self.current.features)
        pending = warp_image(self._pending, movement, np.full_like(self._pending, 255))
        self._pending = cv2.threshold(pending, 64, 255, cv2.THRESH_BINARY)[1]
        self.history.follow_camera(movement)
