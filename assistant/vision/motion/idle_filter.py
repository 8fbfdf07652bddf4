"""Recognizes, at a small fraction of the pipeline's cost, a frame that shows nothing new."""

import cv2
import numpy as np

from assistant.vision.recognition.types import Array

MAX_IDLE_SECONDS = 1.0
MAX_CHANGE_LEVELS, NOISE_FACTOR, MAX_NOISE_LEVEL = 5, 5, 1.5


class IdleFilter:
    def __init__(self) -> None:
        self._reference: Array = np.zeros((0, 0, 3), np.uint8)
        self._reference_time = 0.0

    def set_reference(self, downscaled_frame: Array, time: float) -> None:
        self._reference, self._reference_time = _create_thumbnail(downscaled_frame), time

    def is_unchanged(self, downscaled_frame: Array, time: float) -> bool:
        """Return False once the reference is `MAX_IDLE_SECONDS` old, so that the pipeline follows slow changes."""
        difference = cv2.absdiff(_create_thumbnail(downscaled_frame), self._reference)
        noise_level = min(sum(cv2.mean(difference)) / 3, MAX_NOISE_LEVEL)
        is_recent = time - self._reference_time < MAX_IDLE_SECONDS
        return is_recent and bool(difference.max() <= MAX_CHANGE_LEVELS + NOISE_FACTOR * noise_level)


def _create_thumbnail(image: Array) -> Array:
    for _ in range(2):
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return image
