"""Photometric normalization: exposure, white balance, soft shadows and mains flicker are offsets in the log domain."""

import cv2
import numpy as np

from assistant.vision.recognition.types import Array

CELL_SIZE_PX = 10
MAX_RESIDUAL_LEVELS = (16, 10, 10)  # a sample that departs further from the last estimate shows an object
MIN_BANDING_LEVELS = 0.9


class LightingModel:
    """Follows the difference in lighting from a reference frame, as a smooth field and an offset for each row."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._grid_size = (shape[1] // CELL_SIZE_PX, max(2, shape[0] // CELL_SIZE_PX))
        self._field: Array = np.zeros((*self._grid_size[::-1], 3), np.float32)

    def normalize_features(self, features: Array, reference: Array, occlusion_mask: Array) -> Array:
        """Return `features` under the lighting of `reference`."""
        current, original, occluded = (
            cv2.resize(image, self._grid_size) for image in (features, reference, occlusion_mask)
        )
        difference = cv2.subtract(current, original, dtype=cv2.CV_32F)
        residual = difference - self._field
        step = np.median(residual[::3, ::3].reshape(-1, 3), axis=0).astype(float)
        weights = cv2.subtract(cv2.inRange(residual, step - MAX_RESIDUAL_LEVELS, step + MAX_RESIDUAL_LEVELS), occluded)
        weights = np.maximum(weights, 0.01, dtype=np.float32)
        sums = cv2.merge([difference * weights[..., None], weights])
        # Where the table is hidden, the wide kernel takes over from the narrow one.
        sums = cv2.GaussianBlur(sums, (7, 7), 1.3) + 0.02 * cv2.blur(sums, (19, 19))
        self._field = sums[..., :3] / sums[..., 3:]
        offsets = cv2.resize(cv2.convertScaleAbs(np.maximum(self._field, -128), beta=128), features.shape[1::-1])
        return _remove_banding(cv2.addWeighted(features, 1, offsets, -1, 128), reference)


def _remove_banding(features: Array, reference: Array) -> Array:
    difference = features[:, ::16, 0].astype(np.int16) - reference[:, ::16, 0]
    is_table = np.abs(difference) <= MAX_RESIDUAL_LEVELS[0]
    bands = cv2.blur(((difference * is_table).sum(1) / (is_table.sum(1) + 1))[:, None], (1, 5))
    if np.median(np.abs(bands)) < MIN_BANDING_LEVELS:
        return features
    offsets = np.full((len(bands), 1, 3), 128, np.uint8)
    offsets[..., 0] = np.round(128 + bands)
    return cv2.addWeighted(features, 1, cv2.repeat(offsets, 1, features.shape[1]), -1, 128)
