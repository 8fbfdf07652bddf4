"""A pinhole camera above the table, at a small random slant."""

from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

WIDTH_PX, HEIGHT_PX, FPS = 1920, 1080, 30
PIXELS_PER_MM = 1.6
SIDE_BAR_PX = 240
Points = NDArray[np.float64]


@dataclass(frozen=True)
class Camera:
    distance_mm: float
    rotation: tuple[float, float, float]
    # A rotation vector about the camera's own axes, caused by a bump.
    bump_rotation: tuple[float, float, float] = (0, 0, 0)
    scale: float = 1  # of the image center, relative to `PIXELS_PER_MM`

    @property
    def is_wide_view(self) -> bool:
        """True for a camera from `fit_view`, which sees the table's edge and the arms that rest there."""
        return self.scale < 1

    @classmethod
    def create_random(cls, rng: Random) -> Camera:
        pitch = rng.uniform(0.09, 0.26)
        return cls(rng.uniform(900, 1150), (pitch, rng.uniform(-0.07, 0.07), rng.uniform(-0.03, 0.03)))

    def fit_view(self, points: Points, slant_degrees: float, side_margin_px: int) -> Camera:
        """Return this camera at `slant_degrees` (unchanged if 0), moved back until `points` are in the frame."""
        # A negative pitch puts the camera at the bottom edge of the image, as on a tripod.
        camera = replace(self, rotation=(-np.radians(slant_degrees) or self.rotation[0], *self.rotation[1:]))
        max_offsets_px = np.array([WIDTH_PX / 2 - side_margin_px, HEIGHT_PX / 2]) - 45  # leaves space for a bump
        while True:
            camera = replace(camera, distance_mm=camera.distance_mm * 1.01, scale=camera.scale / 1.01)
            if (abs(camera.project(points) - (WIDTH_PX / 2, HEIGHT_PX / 2)) < max_offsets_px).all():
                return camera

    def apply_bump(self, rng: Random) -> Camera:
        """Return this camera offset by up to 30 pixels and 1°, which keeps the seats in the frame."""
        angle = rng.uniform(12, 30) / self.focal_length_px
        heading = rng.uniform(0, 2 * np.pi)
        return replace(
            self, bump_rotation=(angle * np.cos(heading), angle * np.sin(heading), rng.uniform(-0.014, 0.014))
        )

    def interpolate_bump(self, other: Camera, fraction: float) -> Camera:
        pitch, yaw, roll = (
            a + (b - a) * fraction for a, b in zip(self.bump_rotation, other.bump_rotation, strict=True)
        )
        return replace(self, bump_rotation=(pitch, yaw, roll))

    @property
    def focal_length_px(self) -> float:
        return self.distance_mm * PIXELS_PER_MM * self.scale

    @cached_property
    def matrix(self) -> Points:
        focal_px = self.focal_length_px
        intrinsics = np.array([[focal_px, 0, WIDTH_PX / 2], [0, focal_px, HEIGHT_PX / 2], [0, 0, 1]])
        extrinsics = np.column_stack([_create_rotation_matrix(self.rotation) * (1, 1, -1), (0, 0, self.distance_mm)])
        return np.asarray(intrinsics @ _create_rotation_matrix(self.bump_rotation) @ extrinsics)

    @cached_property
    def homography(self) -> Points:
        """Maps the table plane to the image."""
        return self.matrix[:, [0, 1, 3]]

    @cached_property
    def position(self) -> Points:
        return np.asarray(np.linalg.solve(self.matrix[:, :3], -self.matrix[:, 3]), np.float64)

    @cached_property
    def nadir(self) -> complex:
        """The table position directly below the camera."""
        return complex(*self.position[:2])

    def project(self, points: ArrayLike) -> Points:
        """Map rows of (x, y, z) to rows of pixel coordinates."""
        homogeneous = np.asarray(points) @ self.matrix[:, :3].T + self.matrix[:, 3]
        return np.asarray(homogeneous[:, :2] / homogeneous[:, 2:])

    def unproject(self, pixels: ArrayLike, height_mm: float = 0) -> Points:
        """Return the (x, y) of the points at `height_mm` that project to `pixels`."""
        homography = self.homography + np.outer(self.matrix[:, 2], (0, 0, height_mm))
        rows = np.asarray(pixels, np.float64)[None]
        return np.asarray(cv2.perspectiveTransform(rows, np.linalg.inv(homography))[0], np.float64)


def _create_rotation_matrix(vector: tuple[float, float, float]) -> Points:
    return np.asarray(cv2.Rodrigues(np.array(vector, np.float64))[0], np.float64)
