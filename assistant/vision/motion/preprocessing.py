"""Downscaled frames in the log domain, where a shadow or an exposure change is an offset, and their comparison."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from assistant.vision.recognition.types import Array, Box

WIDTH_PX = 480
DARK_LEVEL = 24
KERNEL_3, KERNEL_5 = (cv2.getStructuringElement(cv2.MORPH_RECT, (side, side)) for side in (3, 5))

type Roi = tuple[slice, slice]

# The offset keeps the noise of dark pixels from being amplified. Luma stays 40 levels clear of either limit.
_LOGARITHM = np.round(40 + 90 * np.log((np.arange(256) + 40) / 40)).astype(np.uint8)
_LUMA_AND_CHROMA = np.array([[0.2, 0.5, 0.3, 0], [0, -1, 1, 128], [1, -1, 0, 128]])


def downscale_frame(frame: Array) -> Array:
    height = max(2, round(frame.shape[0] * WIDTH_PX / frame.shape[1]))
    if frame.shape[1] > 2 * WIDTH_PX:  # two exact halvings cost a third of one general reduction
        frame = cv2.resize(frame, (2 * WIDTH_PX, 2 * height))
    return cv2.resize(frame, (WIDTH_PX, height), interpolation=cv2.INTER_AREA)


def is_dark(downscaled_frame: Array) -> bool:
    """Return True for a covered lens or a dark room."""
    sample = downscaled_frame[::4, ::4, 1]
    return bool(np.count_nonzero(sample >= DARK_LEVEL) < 0.005 * sample.size)


def compute_features(downscaled_frame: Array) -> Array:
    """Return three uint8 channels: log luma, red minus green, and blue minus green."""
    return cv2.transform(cv2.LUT(downscaled_frame, _LOGARITHM), _LUMA_AND_CHROMA)


def get_roi(box: Box, scale: float, fraction: float = 1) -> Roi:
    """Return the central `fraction` of `box`, multiplied by `scale`, as slices that are never empty."""
    x, y = (box[0] + box[2]) * scale / 2, (box[1] + box[3]) * scale / 2
    half_width, half_height = (box[2] - box[0]) * scale * fraction / 2, (box[3] - box[1]) * scale * fraction / 2
    left, top = max(0, int(x - half_width)), max(0, int(y - half_height))
    return np.s_[top : max(top, int(y + half_height)) + 1, left : max(left, int(x + half_width)) + 1]


def warp_image(image: Array, homography: Array, fill: Array) -> Array:
    """Return `image` moved by `homography`, with `fill` wherever it no longer covers the frame."""
    return cv2.warpPerspective(image, homography, image.shape[1::-1], fill.copy(), borderMode=cv2.BORDER_TRANSPARENT)


class Snapshot(NamedTuple):
    """`contrast` is the range of `features` in each 3 × 3 neighborhood."""

    features: Array
    contrast: Array

    @classmethod
    def from_features(cls, features: Array) -> Self:
        return cls(features, cv2.morphologyEx(features, cv2.MORPH_GRADIENT, KERNEL_3))

    def copy(self) -> Self:
        return type(self)(self.features.copy(), self.contrast.copy())

    def copy_to(self, target: Self, mask: Array) -> None:
        for source_image, target_image in zip(self, target, strict=True):
            cv2.copyTo(source_image, mask, target_image)

    def warp(self, homography: Array, fill: Array) -> Self:
        return self.from_features(warp_image(self.features, homography, fill))

    def compute_difference(self, other: Self, weights: Array, contrast_tolerance: float) -> Array:
        """Return one channel: the levels by which the two differ, beyond what jitter or blur would explain."""
        contrast = cv2.min(self.contrast, other.contrast)
        excess = cv2.addWeighted(cv2.absdiff(self.features, other.features), 1, contrast, -contrast_tolerance, 0)
        return cv2.transform(excess, weights)


def threshold_patches(difference: Array, levels: float) -> Array:
    """Return the mask of the pixels above `levels`, without isolated ones."""
    mask = cv2.threshold(difference, levels, 255, cv2.THRESH_BINARY)[1]
    return cv2.bitwise_and(mask, cv2.threshold(cv2.blur(mask, (3, 3)), 100, 255, cv2.THRESH_BINARY)[1])
