"""Occluders: foreground that is moving, or an arm that rests. No skin color is assumed; arm colors are learned."""

import cv2
import numpy as np

from assistant.vision.config import MotionConfig
from assistant.vision.motion.preprocessing import KERNEL_3, KERNEL_5, Roi, Snapshot
from assistant.vision.recognition.types import Array

# In pixels of the downscaled frame.
MIN_AREA_PX, MIN_MOVING_AREA_PX = 12, 4
MIN_FINGERS_AREA_PX, MIN_HAND_AREA_PX, MIN_ARM_AREA_PX = 60, 280, 800
BORDER_WIDTH_PX = 6
BARE_LEVELS = 7  # closer than this to the empty table, a pixel shows where a piece has left
MAX_HAND_FILL = 0.78  # of the enclosing rectangle
MIN_HANDHELD_AREA_FRACTION = 0.015
PAUSE_SECONDS = 0.25  # how long anything at the border may pause and remain an occluder
MIN_ARM_COLOR_SHARE, MAX_OBJECT_COLOR_SHARE = 0.001, 0.05
_BLACK_BAR_LEVEL = 62  # log luma of a pixel value of 11
_BINS, _RANGES = [8, 40, 40], [0, 256, 0, 256, 0, 256]


class OcclusionDetector:
    """`mask` holds every occluder. `active_mask` holds those that moved within `config.active_seconds`."""

    def __init__(self, first: Snapshot, config: MotionConfig) -> None:
        self._config = config
        luma = first.features[..., 0]
        self.mask: Array = np.zeros(luma.shape, np.uint8)
        self.active_mask: Array = self.mask
        self._moved_time = np.full(luma.shape, -np.inf, np.float32)
        # With black bars around the picture, arms enter at the bars' inner edges.
        x, y, width, height = cv2.boundingRect(cv2.erode((luma > _BLACK_BAR_LEVEL).view(np.uint8), KERNEL_3))
        self._border = np.full(luma.shape, 255, np.uint8)
        self._border[
            y + BORDER_WIDTH_PX : y + height - BORDER_WIDTH_PX, x + BORDER_WIDTH_PX : x + width - BORDER_WIDTH_PX
        ] = 0
        self._frame_border, self._time = self._border, 0.0
        self._rest_seconds: Array = np.zeros(luma.shape, np.float32)
        self._arm_histogram, self._object_histogram = np.zeros((2, *_BINS), np.float32)

    def clear_masks(self) -> None:
        self.mask = self.active_mask = np.zeros_like(self.mask)

    def set_outside_mask(self, mask: Array) -> None:
        """`mask` is beyond the table. In a slanted view, an arm comes from there without crossing the border."""
        self._border = self._frame_border | mask

    def learn_object_colors(self, features: Array, mask: Array) -> None:
        """`mask` holds pieces, whose colors do not indicate an arm."""
        self._object_histogram += cv2.calcHist([features], [0, 1, 2], mask, _BINS, _RANGES)

    def update(
        self,
        foreground: Array,
        motion: Array,
        current: Snapshot,
        empty_table: Snapshot,
        time: float,
        *,
        is_camera_moving: bool,
    ) -> None:
        """`time` is in seconds since the first frame. While the camera moves, only large occluders are reliable."""
        config, mask, active_mask = self._config, np.zeros_like(foreground), np.zeros_like(foreground)
        min_area = MIN_HANDHELD_AREA_FRACTION * foreground.size if is_camera_moving else MIN_AREA_PX
        joined = cv2.morphologyEx(foreground, cv2.MORPH_CLOSE, KERNEL_5, iterations=1 if is_camera_moving else 2)
        for contour in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            x, y, width, height = cv2.boundingRect(contour)
            if width * height < min_area:
                continue
            roi, blob = np.s_[y : y + height, x : x + width], np.zeros((height, width), np.uint8)
            cv2.drawContours(blob, [contour], 0, (255,), cv2.FILLED, offset=(-x, -y))
            contact, moving = blob & self._border[roi], blob & motion[roi]
            is_attached = cv2.countNonZero(contact) >= config.min_border_contact_px * BORDER_WIDTH_PX / 2
            if is_camera_moving:
                if is_attached and cv2.countNonZero(blob & foreground[roi]) >= min_area:
                    active_mask[roi] |= blob
            elif cv2.countNonZero(moving) >= MIN_MOVING_AREA_PX:
                np.copyto(self._moved_time[roi], np.float32(time), where=moving > 0)
                active_mask[roi] |= blob
                if is_attached and cv2.countNonZero(blob) >= MIN_ARM_AREA_PX:
                    swept = blob & foreground[roi] & cv2.dilate(moving, KERNEL_5)
                    self._arm_histogram += cv2.calcHist([current.features[roi]], [0, 1, 2], swept, _BINS, _RANGES)
            elif is_attached or _may_be_hand(contour):
                still_seconds = time - cv2.minMaxLoc(self._moved_time[roi], blob)[1]
                if is_attached and still_seconds <= PAUSE_SECONDS:
                    active_mask[roi] |= blob
                elif still_seconds <= config.max_resting_seconds:
                    arm = self._find_arm_pixels(roi, blob, current)
                    arm[cv2.absdiff(current.features[roi], empty_table.features[roi]).max(axis=2) < BARE_LEVELS] = 0
                    # A sleeve in the color of the table or of the pieces can separate a hand from the border.
                    has_hand = cv2.countNonZero(arm) >= max(
                        MIN_HAND_AREA_PX, 0 if is_attached else cv2.countNonZero(blob) / 2
                    )
                    # What the arm holds or touches becomes readable once it has been still for long enough.
                    if still_seconds <= config.active_seconds and (has_hand or _has_fingers(arm, contact)):
                        active_mask[roi] |= blob
                    elif has_hand and is_attached:
                        mask[roi] |= cv2.morphologyEx(arm, cv2.MORPH_CLOSE, KERNEL_5, iterations=3) & blob
        # Passing arms keep touching a cup at the table's edge, so the time at rest is summed for each pixel.
        if cv2.countNonZero(mask) or cv2.countNonZero(self._rest_seconds):
            self._rest_seconds = (self._rest_seconds + np.float32(time - self._time) * (mask > 0)) * (
                (mask | active_mask) > 0
            )
            mask[self._rest_seconds > config.max_resting_seconds] = 0
        self._time, self.active_mask = time, cv2.dilate(active_mask, KERNEL_5)
        self.mask = cv2.dilate(mask, KERNEL_3) | self.active_mask if cv2.countNonZero(mask) else self.active_mask

    def _find_arm_pixels(self, roi: Roi, blob: Array, current: Snapshot) -> Array:
        """Return the part of `blob` that has the color of an arm."""
        arm_shares, object_shares = map(_compute_color_shares, (self._arm_histogram, self._object_histogram))
        is_arm_color = (arm_shares > np.maximum(MIN_ARM_COLOR_SHARE, object_shares)) & (
            object_shares < MAX_OBJECT_COLOR_SHARE
        )
        luma, red, blue = (current.features[roi].astype(np.int32) * _BINS >> 8).transpose(2, 0, 1)
        return cv2.morphologyEx(blob * is_arm_color[luma, red, blue], cv2.MORPH_OPEN, KERNEL_3)


def _may_be_hand(contour: Array) -> bool:
    """Return True for a shape that is large enough, and is not a card's rectangle."""
    width, height = cv2.minAreaRect(contour)[1]
    return MIN_HAND_AREA_PX <= cv2.contourArea(contour) < MAX_HAND_FILL * width * height


def _has_fingers(arm: Array, contact: Array) -> bool:
    """Return True if enough of `arm` is connected to `contact`, its part at the border."""
    _, components = cv2.connectedComponents(arm)
    return bool(np.isin(components, np.unique(components[(contact & arm) > 0])).sum() >= MIN_FINGERS_AREA_PX)


def _compute_color_shares(histogram: Array) -> Array:
    """Each bin takes the largest share among its neighbors in chroma, because the lighting shifts a color a little."""
    return np.stack([cv2.dilate(plane, KERNEL_3) for plane in histogram / (histogram.sum() + 1)])
