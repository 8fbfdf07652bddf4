"""A scene under construction: a tilted pinhole view of a table, with the topmost layer at each pixel."""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from assistant.vision.recognition.types import Array, Box, DetectionKind

MAX_LAYER_COUNT = 250


@dataclass
class Label:
    kind: DetectionKind
    name: str  # one of the networks' classes, or empty if no classifier may learn from the label
    quad: Array  # clockwise from the top left of the upright piece
    layer: int = 0
    visible_fraction: float = 1.0
    is_heading_known: bool = True
    axes: Array | None = None  # shape (2, 3): image vectors of equal steps right, down and out of the face

    @cached_property
    def box(self) -> Box:
        (x1, y1), (x2, y2) = self.quad.min(0).tolist(), self.quad.max(0).tolist()
        return x1, y1, x2, y2

    @property
    def up(self) -> Array:
        up: Array = (self.quad[0] + self.quad[1] - self.quad[2] - self.quad[3]) / 2
        return up


@dataclass(frozen=True)
class Viewpoint:
    """Table units are pixels at the image center. y increases toward the camera, and z upward."""

    center: tuple[float, float]
    tilt: float = 0
    roll: float = 0
    distance: float = 2000
    stretch: float = 1  # the anisotropic scale of an image that was resized to another aspect ratio
    rectification: float = 1  # the stretch along the table's depth by which software has undone the tilt

    def project(self, points: Array) -> Array:
        x, y, z = points[..., 0], points[..., 1], points[..., 2] if points.shape[-1] == 3 else 0
        sin, cos = math.sin(self.tilt), math.cos(self.tilt)
        depth = np.maximum(self.distance - y * sin - z * cos, 200)
        image_points = np.stack([x, (y * cos - z * sin) * self.rectification], -1) * (self.distance / depth)[..., None]
        pixels: Array = rotate_points(image_points, self.roll) * (self.stretch, 1 / self.stretch) + self.center
        return pixels.astype(np.float32)

    @property
    def camera_position(self) -> Array:
        return np.array([0, self.distance * math.sin(self.tilt), self.distance * math.cos(self.tilt)])


def create_rectangle(x1: float, y1: float, x2: float, y2: float) -> Array:
    return np.array([(x1, y1), (x2, y1), (x2, y2), (x1, y2)], np.float32)


def rotate_points(points: Array | tuple[float, float], angle: float) -> Array:
    cos, sin = math.cos(angle), math.sin(angle)
    return np.asarray(np.dot(points, [[cos, sin], [-sin, cos]]))


def paste_face(
    image: Array, face: Array, quad: Array, shadow_opacity: float, corner_ratio: float
) -> tuple[tuple[slice, slice], Array]:
    """Warp `face` onto `quad`, with a corner radius of `corner_ratio` × its width. Return the ROI and its mask."""
    image_size = image.shape[1::-1]
    (x1, y1), (x2, y2) = (np.clip(edge, 0, image_size).astype(int) for edge in (quad.min(0) - 4, quad.max(0) + 5))
    roi = (slice(y1, y2), slice(x1, x2))
    if x2 == x1 or y2 == y1:
        return roi, np.zeros((y2 - y1, x2 - x1), bool)
    height, width = face.shape[:2]
    mask = _create_rounded_mask(width, height, round(corner_ratio * width))
    face = cv2.merge([face, mask])
    while min(face.shape[:2]) > 16 and face.shape[0] > 1.7 * math.dist(quad[0], quad[3]):
        face = cv2.resize(face, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    source = create_rectangle(0, 0, face.shape[1], face.shape[0]) - np.float32(0.5)
    warp = cv2.getPerspectiveTransform(source, quad - np.array([x1 + 0.5, y1 + 0.5], np.float32))
    patch = cv2.warpPerspective(face, warp, (x2 - x1, y2 - y1), borderValue=(170, 170, 170, 0))
    alpha = cv2.extractChannel(patch, 3)
    shadow = 255 - cv2.convertScaleAbs(cv2.blur(alpha, (5, 5)), alpha=shadow_opacity)
    background = cv2.multiply(image[roi], cv2.merge([shadow] * 3), scale=1 / 255)
    weight = alpha * np.float32(1 / 255)
    image[roi] = cv2.blendLinear(cv2.cvtColor(patch, cv2.COLOR_BGRA2BGR), background, weight, 1 - weight)
    return roi, alpha > 127


@cache
def _create_rounded_mask(width: int, height: int, radius: int) -> Array:
    mask = np.zeros((height, width), np.uint8)
    mask[radius : height - radius, radius : width - radius] = 255
    return cv2.dilate(mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1)))


class Canvas:
    def __init__(self, image: Array, viewpoint: Viewpoint) -> None:
        self.image, self.viewpoint = image, viewpoint
        self.labels: list[Label] = []
        self.layer_map: Array = np.zeros(image.shape[:2], np.uint8)
        self.layer = 0

    def can_draw(self, quad: Array) -> bool:
        return bool(
            self.layer < MAX_LAYER_COUNT
            and (quad.max(0) > 4).all()
            and (quad.min(0) < self.layer_map.shape[::-1]).all()
        )

    def add_layer(self, face: Array, quad: Array, shadow_opacity: float, corner_ratio: float) -> None:
        """Paste `face` as a new layer."""
        roi, mask = paste_face(self.image, face, quad, shadow_opacity, corner_ratio)
        self.layer += 1
        self.layer_map[roi][mask] = self.layer

    def add_label(self, kind: DetectionKind, name: str, quad: Array, axes: Array | None = None) -> None:
        """Label `quad` in the newest layer."""
        self.labels.append(Label(kind, name, quad, self.layer, axes=axes))

    def fill_hull(self, outline: Array, color: Array | tuple[float, ...]) -> None:
        """Fill the convex hull of `outline` with `color`, as an occluder that has no label."""
        points = cv2.convexHull(((outline.reshape(-1, 2) - 0.5) * 8).astype(np.int32))
        cv2.fillConvexPoly(self.image, points, [float(value) for value in color], cv2.LINE_AA, 3)
        cv2.fillConvexPoly(self.layer_map, points, 0, cv2.LINE_8, 3)

    def compute_visible_labels(self) -> list[Label]:
        """Set the `visible_fraction` of each label, and return the labels for which it is above 0."""
        steps = np.linspace(0.1, 0.9, 6)[:, None, None]
        height, width = self.layer_map.shape
        for label in self.labels:
            a, b, c, d = label.quad
            top, bottom = a + (b - a) * steps[:, 0], d + (c - d) * steps[:, 0]
            x, y = np.floor(top + (bottom - top) * steps).reshape(-1, 2).astype(int).T
            is_inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
            label.visible_fraction = float((self.layer_map[y[is_inside], x[is_inside]] == label.layer).sum() / len(x))
        return [label for label in self.labels if label.visible_fraction > 0]
