"""Sharpness, as the drop in the strongest gradients under extra blur. It is small for an image that is blurred."""

import cv2
import numpy as np

from assistant.vision.recognition.types import Array

MIN_SHARPNESS = 1.46
_MIN_EDGE_GRADIENT = 16


def measure_sharpness(gray: Array) -> float | None:
    """Return None for an image with no edges to measure, such as a bare cloth."""
    before, after = (
        _measure_max_gradient(cv2.GaussianBlur(gray.astype(np.float32), (0, 0), sigma)) for sigma in (0.5, 1.5)
    )
    return before / after if after > _MIN_EDGE_GRADIENT else None


def _measure_max_gradient(gray: Array) -> float:
    magnitudes = cv2.magnitude(cv2.Sobel(gray, -1, 1, 0), cv2.Sobel(gray, -1, 0, 1)).ravel()
    top_count = min(max(len(magnitudes) // 20, 1), 300)
    return float(np.partition(magnitudes, -top_count)[-top_count:].mean())
