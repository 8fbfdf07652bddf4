"""Whether a piece lies on the table or trembles in a hand, from its full-size pixels in two frames."""

from dataclasses import dataclass

import cv2
import numpy as np

from assistant.vision.motion.preprocessing import Roi, get_roi
from assistant.vision.recognition.types import Array, Box

JITTER_ERROR = 0.2  # of the camera's own displacement, which is measured in the downscaled frame


@dataclass(frozen=True, slots=True)
class Patch:
    roi: Roi
    pixels: Array
    jitter_px: Array

    @staticmethod
    def from_frame(frame: Array, box: Box, jitter_px: Array) -> Patch:
        roi = get_roi(box, 1)
        return Patch(roi, _smooth_pixels(frame[roi]), jitter_px)

    def is_still(self, frame: Array, jitter_px: Array, max_shift_px: float) -> bool:
        """Return True if the patch has moved in `frame` only as far as the camera's jitter explains."""
        jitter = jitter_px - self.jitter_px
        x, y = np.round(jitter).astype(int).tolist()
        rows, columns = self.roi
        pixels = frame[max(0, rows.start + y) : rows.stop + y, max(0, columns.start + x) : columns.stop + x]
        if pixels.shape[:2] != self.pixels.shape or min(self.pixels.shape) < 3:
            return False
        before, after = self.pixels, _smooth_pixels(pixels)
        if np.abs(after - before).mean() > 0.04 + 0.5 * before.std():
            return False
        gradients = np.stack([gradient.ravel() for gradient in np.gradient((before + after) / 2)[::-1]])
        # The constant keeps a blank face, which has no gradients, from turning noise into movement.
        normal_matrix = gradients @ gradients.T + np.eye(2) * 2e-5 * before.size
        residual = (before - after).ravel() - (jitter - (x, y)) @ gradients
        shift = np.linalg.solve(normal_matrix, gradients @ residual)
        return bool(np.hypot(*shift) < max_shift_px + JITTER_ERROR * np.hypot(*jitter))


def _smooth_pixels(pixels: Array) -> Array:
    if not pixels.size:
        return np.zeros((0, 0), np.float32)
    gray = cv2.GaussianBlur(pixels[..., 1].astype(np.float32), (5, 5), 1.2)
    return np.asarray(gray / max(1.0, float(gray.mean())))
