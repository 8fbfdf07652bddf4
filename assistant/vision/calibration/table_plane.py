"""The table's plane, fitted to the sizes and poses of the pieces on it. It defines table coordinates.

The camera is taken to be a pinhole with a webcam's usual field of view, which leaves three parameters: the two
components of the table's normal, and the size of a piece. Table coordinates are in piece lengths.
"""

import math
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from assistant.vision.recognition.types import Array

FOCAL_LENGTH = 0.8  # in frame widths
MAX_SAMPLE_COUNT = 48
MAX_OVERHEAD_SLANT, MIN_STANDING_SLANT = 0.09, 0.22
MAX_NORMAL_ERRORS = (0.5, 0.4)  # of a flat tile: sideways, and toward the camera
_MAX_TILT_SINE = 0.94
# The residual at which a sample counts as an outlier: log size, each component of slant, and of the normal.
_OUTLIER_RESIDUALS = np.array([0.2, 0.35, 0.35, 0.6, 0.8])


class PlaneSample(NamedTuple):
    """`length_px` is the piece's length with no foreshortening. `pose` is its slant and normal; NaN where unknown."""

    x: float
    y: float
    length_px: float
    pose: Array


class TablePlane:
    def __init__(self, width: int, height: int) -> None:
        self._center, self._focal_length = np.array([width, height]) / 2, FOCAL_LENGTH * width
        self._samples: deque[PlaneSample] = deque(maxlen=MAX_SAMPLE_COUNT)
        self._sample_count = self._fitted_count = self.revision = 0
        self._normal = np.array([0, 0, -1.0])  # in the camera's axes: x right, y down, z away
        self._length_px = width / 20  # where the line of sight is perpendicular to the table

    @property
    def is_known(self) -> bool:
        return self._fitted_count > 0

    def add_sample(self, sample: PlaneSample) -> None:
        self._samples.append(sample)
        self._sample_count += 1

    def follow_camera(self, movement: Array) -> None:
        """Move the samples by the homography `movement`, and scale the pieces by its zoom."""
        zoom = math.sqrt(abs(np.linalg.det(movement[:2, :2]))) / movement[2, 2]
        self._length_px *= zoom
        if self._samples:
            points = cv2.perspectiveTransform(np.array([[sample[:2] for sample in self._samples]]), movement)[
                0
            ].tolist()
            moved = [
                PlaneSample(x, y, s.length_px * zoom, s.pose) for (x, y), s in zip(points, self._samples, strict=True)
            ]
            self._samples = deque(moved, MAX_SAMPLE_COUNT)

    def refit(self, *, is_idle: bool) -> None:
        """Fit again once the samples have doubled, or while no piece is in play."""
        new_count = self._sample_count - self._fitted_count
        if not new_count or not (
            is_idle or (self._fitted_count <= new_count and self._fitted_count < MAX_SAMPLE_COUNT)
        ):
            return
        self._fitted_count, self.revision = self._sample_count, self.revision + 1
        points = np.array([(sample.x, sample.y) for sample in self._samples])
        measured = np.array([(math.log(sample.length_px), *sample.pose) for sample in self._samples])
        best, step = np.zeros(2), 0.3
        for _ in range(4):
            tilts = best + step * np.mgrid[-3:4, -3:4].reshape(2, -1).T
            tilts = tilts[np.hypot(*tilts.T) < _MAX_TILT_SINE]
            normals = np.c_[tilts, -np.sqrt(1 - np.square(tilts).sum(1))]
            residuals = measured - self._predict(points, normals)
            log_lengths = np.median(residuals[..., 0], axis=1)
            residuals[..., 0] -= log_lengths[:, None]
            costs = np.nansum(np.minimum(np.square(residuals / _OUTLIER_RESIDUALS), 1), axis=(1, 2))
            # With little evidence, prefer a camera that is level, and whose far side is the top of the frame.
            index = np.argmin(costs + np.square(tilts) @ (1.5, 0.4) + (tilts[:, 1] > 0) * tilts[:, 1])
            best, step = tilts[index], step / 3
            self._normal, self._length_px = normals[index], math.exp(log_lengths[index])

    def get_length_px(self, x: float, y: float) -> float:
        """Return the length of a piece at a pixel, along the direction that is not foreshortened."""
        return self._length_px * math.exp(self._predict_point(x, y)[0])

    def get_stretch(self, x: float, y: float) -> float:
        """Return the vertical stretch that undoes the foreshortening at a pixel."""
        return math.exp(self._predict_point(x, y)[1])

    def measure_tilt(self, x: float, y: float, pose: Array) -> float:
        """Return more than 1 if a tile at a pixel with this `pose` cannot be lying flat."""
        (_, *slant, expected_x, expected_y), normal = self._predict_point(x, y), pose[2:]
        # From overhead, a standing tile is much foreshortened. The blank top of a flat 1m only resembles a side.
        if self.is_known and math.hypot(*slant) < MAX_OVERHEAD_SLANT and abs(pose[0]) < MIN_STANDING_SLANT:
            return 0
        toward_camera = -normal[1] if expected_y > 0.3 else normal[1] - max(0, expected_y)
        return float(
            max(toward_camera / MAX_NORMAL_ERRORS[1], (abs(normal[0]) - abs(expected_x)) / MAX_NORMAL_ERRORS[0])
        )

    def convert_to_table(self, x: float, y: float) -> complex:
        ray = np.array([*((x, y) - self._center) / self._focal_length, 1])
        point = ray / max(0.05, -float(ray @ self._normal)) * self._focal_length / self._length_px
        right = np.array([1, 0, 0]) - self._normal[0] * self._normal
        right /= np.linalg.norm(right)
        return complex(point @ right, point @ np.cross(right, self._normal))

    def _predict_point(self, x: float, y: float) -> Array:
        return np.asarray(self._predict(np.array([[x, y]]), self._normal[None])[0, 0])

    def _predict(self, points: Array, normals: Array) -> Array:
        """Return, with shape (normals, points, 5), the log relative size, the slant and the normal's image vector."""
        offsets = (points - self._center) / self._focal_length
        inverse_depths = np.maximum(0.05, -(normals[:, :2] @ offsets.T + normals[:, 2:]))
        vectors = normals[:, None, :2] - offsets * normals[:, None, 2:]
        # The image of a unit disc on the table has the covariance I + oo' - vv', for the offset o and the vector v.
        (ox, oy), vx, vy = offsets.T, vectors[..., 0], vectors[..., 1]
        xx, yy, xy = 1 + ox * ox - vx * vx, 1 + oy * oy - vy * vy, ox * oy - vx * vy
        mean, spread = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy) + 1e-9
        major, minor = mean + spread, np.maximum(mean - spread, 1e-3)
        slant = np.log(major / minor) / 2 / spread
        size = np.log(inverse_depths) + np.log(major) / 2
        return np.stack([size, slant * (xx - yy) / 2, slant * xy, vx / np.sqrt(major), vy / np.sqrt(major)], axis=-1)
