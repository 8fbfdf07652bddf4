"""Sprites and alpha compositing. Four-channel images are premultiplied BGRA."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from assistant.simulate.video.camera import HEIGHT_PX, WIDTH_PX, Points

Color = tuple[float, float, float]
_FRACTION_BITS = 4


class Box(NamedTuple):
    x1: int
    y1: int
    x2: int
    y2: int

    @property
    def area(self) -> int:
        return max(self.x2 - self.x1, 0) * max(self.y2 - self.y1, 0)

    def intersect(self, other: Box) -> Box:
        return Box(max(self.x1, other.x1), max(self.y1, other.y1), min(self.x2, other.x2), min(self.y2, other.y2))

    def unite(self, other: Box) -> Box:
        return Box(min(self.x1, other.x1), min(self.y1, other.y1), max(self.x2, other.x2), max(self.y2, other.y2))

    def is_overlapping(self, other: Box) -> bool:
        return self.x1 < other.x2 and other.x1 < self.x2 and self.y1 < other.y2 and other.y1 < self.y2

    def crop_image(self, image: MatLike, x: int = 0, y: int = 0) -> MatLike:
        """Return a view of this box in `image`, whose top-left corner is at (`x`, `y`)."""
        return image[self.y1 - y : self.y2 - y, self.x1 - x : self.x2 - x]


FULL_FRAME = Box(0, 0, WIDTH_PX, HEIGHT_PX)


@dataclass(frozen=True, eq=False)
class Sprite:
    box: Box
    color: MatLike
    transparency: MatLike

    @classmethod
    def from_bgra(cls, box: Box, image: MatLike) -> Sprite:
        transparency = cv2.bitwise_not(cv2.extractChannel(image, 3))
        return cls(box, cv2.cvtColor(image, cv2.COLOR_BGRA2BGR), cv2.cvtColor(transparency, cv2.COLOR_GRAY2BGR))

    def draw_onto(self, image: MatLike, clip_box: Box = FULL_FRAME) -> None:
        region = self.box.intersect(clip_box)
        if region.area:
            background, origin = region.crop_image(image), self.box[:2]
            cv2.multiply(background, region.crop_image(self.transparency, *origin), dst=background, scale=1 / 255)
            cv2.add(background, region.crop_image(self.color, *origin), dst=background)


class SpriteCanvas:
    """A transparent image that covers `pixels` of the frame, on which one object is drawn."""

    def __init__(self, pixels: Points, margin_px: int) -> None:
        x1, y1 = (pixels.min(0) - margin_px).astype(int).tolist()
        x2, y2 = (pixels.max(0) + margin_px).astype(int).tolist()
        self.box, self._origin = Box(x1, y1, x2, y2), np.array([x1, y1])
        self.image: MatLike = np.zeros((y2 - y1, x2 - x1, 4), np.uint8)

    def draw_shadow(self, pixels: Points, opacity: float, blur_px: int) -> None:
        alpha = np.zeros(self.image.shape[:2], np.uint8)
        cv2.fillConvexPoly(alpha, self._compute_hull(pixels), (255 * opacity,), cv2.LINE_8, _FRACTION_BITS)
        cv2.insertChannel(cv2.blur(alpha, (blur_px, blur_px)), self.image, 3)

    def fill_hull(self, pixels: Points, color: Color, brightness: float = 1) -> None:
        cv2.fillConvexPoly(
            self.image, self._compute_hull(pixels), (*(brightness * c for c in color), 255), cv2.LINE_AA, _FRACTION_BITS
        )

    def draw_texture(self, texture: MatLike, quad: Points, brightness: float = 1, *, is_filtered: bool = False) -> None:
        """Warp `texture` onto `quad`, which is clockwise from the texture's top-left corner.

        Set `is_filtered` if `quad` can be much smaller than `texture`, which would alias.
        """
        if is_filtered:
            size = np.minimum(1.3 * np.hypot(*(quad[[1, 3]] - quad[0]).T) + 2, texture.shape[1::-1])
            texture = cv2.resize(texture, size.astype(int).tolist(), interpolation=cv2.INTER_AREA)
        right, bottom = texture.shape[1] - 0.5, texture.shape[0] - 0.5
        corners = np.array([(-0.5, -0.5), (right, -0.5), (right, bottom), (-0.5, bottom)], np.float32)
        warp = cv2.getPerspectiveTransform(corners, (quad - self._origin).astype(np.float32))
        if brightness != 1:
            texture = cv2.multiply(texture, np.array([brightness, brightness, brightness, 1.0]))
        warped = cv2.warpPerspective(texture, warp, self.image.shape[1::-1])
        transparency = cv2.merge([cv2.bitwise_not(cv2.extractChannel(warped, 3))] * 4)
        self.image = cv2.add(cv2.multiply(self.image, transparency, scale=1 / 255), warped)

    def create_sprite(self, blur_sigma: float, motion_blur: tuple[int, int]) -> Sprite:
        """Apply a lens blur of `blur_sigma`, and a box blur of `motion_blur` (width, height)."""
        image = cv2.GaussianBlur(self.image, (3, 3), blur_sigma)
        return Sprite.from_bgra(self.box, image if motion_blur == (1, 1) else cv2.blur(image, motion_blur))

    def _compute_hull(self, pixels: Points) -> MatLike:
        return cv2.convexHull(np.asarray((pixels - self._origin) * (1 << _FRACTION_BITS), np.int32))


def create_texture(image: MatLike, size: tuple[int, int], corner_radius_px: float) -> MatLike:
    """Return `image` resized to `size` as BGRA, with rounded corners."""
    resized = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    dx, dy = (np.maximum(np.abs(np.arange(side) - (side - 1) / 2) - (side / 2 - corner_radius_px), 0) for side in size)
    alpha = np.clip(corner_radius_px + 0.5 - np.hypot(dx[None], dy[:, None]), 0, 1)[..., None]
    return np.asarray(np.dstack([resized * alpha, 255 * alpha]).round(), np.uint8)
