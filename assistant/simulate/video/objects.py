"""The objects on the table, and the models that draw them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Protocol

import cv2
import numpy as np
from cv2.typing import MatLike

from assistant.simulate.faces import render_back, render_face
from assistant.simulate.video.camera import Camera, Points
from assistant.simulate.video.motion import Pose, Trajectory
from assistant.simulate.video.sprites import Color, SpriteCanvas, create_texture

# Width, length and thickness.
CARD_SIZE_MM, TILE_SIZE_MM = (63.0, 88.0, 0.3), (22.5, 30.0, 16.5)
CHIP_RADIUS_MM, CHIP_THICKNESS_MM, CUP_RADIUS_MM = 15.0, 3.3, 36.0
_UNIT_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2
_UNIT_CIRCLE = np.array([(math.cos(step * math.tau / 24), math.sin(step * math.tau / 24)) for step in range(24)])
# The offset of a point's shadow per millimeter of height.
_SHADOW_OFFSET = np.array([0.22, 0.3])
_MARGIN_PX = 12


class Model(Protocol):
    def draw_canvas(self, pose: Pose, camera: Camera) -> SpriteCanvas: ...


@dataclass(eq=False)
class SceneObject:
    """An object that exists from the first keyframe of `trajectory` until `removal_time`."""

    model: Model
    trajectory: Trajectory
    removal_time: float = math.inf


@dataclass
class PieceSet:
    """The textures of one deck or tile set. A face that is not in `photos` uses the built-in drawing."""

    piece_type: str
    photos: Mapping[str, MatLike]
    _textures: dict[str | None, MatLike] = field(default_factory=dict)

    @property
    def size_mm(self) -> tuple[float, float, float]:
        return TILE_SIZE_MM if self.piece_type == "tiles" else CARD_SIZE_MM

    def get_texture(self, name: str | None) -> MatLike:
        """Return the face `name`, or the back for None, at slightly above the camera's resolution."""
        if name not in self._textures:
            image = render_back(self.piece_type) if name is None else self.photos.get(name)
            image = render_face(name or "") if image is None else image
            size, corner_radius_px = ((48, 64), 4.5) if self.piece_type == "tiles" else ((132, 184), 7.5)
            self._textures[name] = create_texture(image, size, corner_radius_px)
        return self._textures[name]

    @cached_property
    def body_colors(self) -> tuple[Color, Color]:
        """The colors of the front and back layers of a tile."""
        blue, green, red, _ = self.get_texture(None)[32, 24].tolist()
        return (226, 238, 242), (blue, green, red)


@dataclass(frozen=True)
class Piece:
    """A card or a tile. `face` is None for a piece that is never turned up."""

    piece_set: PieceSet
    face: str | None

    def draw_canvas(self, pose: Pose, camera: Camera) -> SpriteCanvas:
        width, length, thickness = self.piece_set.size_mm
        cos, sin = math.cos(pose.flip), math.sin(pose.flip)
        # The face, the seam between a tile's two layers, and the back.
        depths = np.repeat([0.5, -0.18, -0.5], 4) * thickness
        xs, ys = np.tile(_UNIT_SQUARE * (width, length), (3, 1)).T
        heights = depths * cos - ys * sin
        vertices = _transform_to_table(np.column_stack([xs, ys * cos + depths * sin]), pose, heights - heights.min())
        pixels, shadow = camera.project(vertices), _project_shadow(vertices, camera)
        canvas = SpriteCanvas(np.vstack([pixels, shadow]), _MARGIN_PX)
        front, seam, back = pixels[:4], pixels[4:8], pixels[8:]
        is_front_visible, is_back_visible = _compute_signed_area(front) > 1, _compute_signed_area(back) < -1
        if self.piece_set.piece_type == "cards":
            canvas.draw_shadow(shadow + 0.6, 0.5 if pose.z < 1 else 0.3, 5 if pose.z < 1 else 13)
        else:
            canvas.draw_shadow(shadow, 0.42, 9)
            parts = [(pixels[:8], self.piece_set.body_colors[0]), (pixels[4:], self.piece_set.body_colors[1])]
            for part, color in parts[::-1] if _compute_signed_area(seam) > 0 else parts:
                # Rounded edges make a tile slightly smaller than its bounding cuboid.
                canvas.fill_hull(part + (part.mean(0) - part) * 0.06, color, 0.76)
        brightness = 0.72 + 0.28 * abs(cos)
        if is_front_visible or is_back_visible:
            face, quad = (self.face, front) if is_front_visible else (None, back[::-1])
            canvas.draw_texture(self.piece_set.get_texture(face), quad, brightness, is_filtered=camera.is_wide_view)
        return canvas


@dataclass(frozen=True)
class Deck:
    piece_set: PieceSet

    def draw_canvas(self, pose: Pose, camera: Camera) -> SpriteCanvas:
        return _draw_prism(
            _UNIT_SQUARE * CARD_SIZE_MM[:2],
            CARD_SIZE_MM[:2],
            11,
            (205, 210, 212),
            self.piece_set.get_texture(None),
            pose,
            camera,
        )


@dataclass(frozen=True, eq=False)
class Cylinder:
    """A chip or a cup."""

    radius: float
    height: float
    side_color: Color
    top_texture: MatLike

    def draw_canvas(self, pose: Pose, camera: Camera) -> SpriteCanvas:
        return _draw_prism(
            _UNIT_CIRCLE * self.radius,
            (2 * self.radius,) * 2,
            self.height,
            self.side_color,
            self.top_texture,
            pose,
            camera,
        )


def create_chips(rng: Random) -> tuple[Cylinder, Cylinder]:
    """Return a white chip and a red chip of one random design."""
    mark_count, inlay_ratio = rng.choice([0, 0, 4, 6, 8]), rng.uniform(0.5, 0.68)
    white: Color = (rng.uniform(215, 240), 238, 240)
    red: Color = (rng.uniform(28, 55), rng.uniform(25, 45), rng.uniform(170, 215))

    def create_chip(color: Color, mark_color: Color) -> Cylinder:
        top = np.full((192, 192, 3), color, np.uint8)
        for radius in (inlay_ratio, 0.9):
            cv2.circle(top, (96, 96), round(96 * radius), [0.84 * c for c in color], 4)
        for index in range(mark_count):
            wedge = cv2.ellipse2Poly((96, 96), (97, 97), index * 360 // mark_count, -8, 8, 4)
            inner = cv2.ellipse2Poly((96, 96), (74, 74), index * 360 // mark_count, -8, 8, 4)
            cv2.fillPoly(top, [np.vstack([wedge, inner[::-1]])], mark_color)
        return Cylinder(CHIP_RADIUS_MM, CHIP_THICKNESS_MM, color, create_texture(top, (56, 56), 28))

    return create_chip(white, (150, 70, 30)), create_chip(red, white)


def create_cup(rng: Random) -> Cylinder:
    cup_color = rng.choice([(232, 234, 235), (150, 90, 40), (50, 55, 170), (175, 185, 185), (60, 60, 60)])
    drink_color = rng.choice([(18, 32, 58), (50, 160, 205), (70, 150, 130), (30, 20, 95)])
    top = np.full((256, 256, 3), cup_color, np.uint8)
    cv2.circle(top, (128, 128), 114, [0.66 * c for c in cup_color], -1)
    cv2.circle(top, (132, 134), 98, drink_color, -1)
    cv2.ellipse(top, (98, 96), (24, 10), -40, 0, 360, (225, 230, 232), -1)
    return Cylinder(CUP_RADIUS_MM, 85, cup_color, create_texture(cv2.blur(top, (5, 5)), (128, 128), 64))


def _draw_prism(
    outline: Points, size: tuple[float, ...], height: float, side_color: Color, top: MatLike, pose: Pose, camera: Camera
) -> SpriteCanvas:
    vertices = _transform_to_table(np.vstack([outline, outline]), pose, np.repeat([0, height], len(outline)))
    pixels, shadow = camera.project(vertices), _project_shadow(vertices, camera)
    top_quad = camera.project(_transform_to_table(_UNIT_SQUARE * size, pose, np.full(4, height)))
    canvas = SpriteCanvas(np.vstack([pixels, shadow]), _MARGIN_PX)
    canvas.draw_shadow(shadow, 0.4, 5 if height < 20 else 17)
    canvas.fill_hull(pixels + (pixels.mean(0) - pixels) * 0.025, side_color, 0.68)
    canvas.draw_texture(top, top_quad, is_filtered=camera.is_wide_view)
    return canvas


def _transform_to_table(outline: Points, pose: Pose, heights: Points) -> Points:
    cos, sin = math.cos(pose.angle), math.sin(pose.angle)
    return np.column_stack([outline @ ((cos, sin), (-sin, cos)) + (pose.x, pose.y), heights + pose.z])


def _project_shadow(vertices: Points, camera: Camera) -> Points:
    return camera.project(
        np.column_stack([vertices[:, :2] + vertices[:, 2:] * _SHADOW_OFFSET, np.zeros(len(vertices))])
    )


def _compute_signed_area(quad: Points) -> float:
    """Return the area of `quad`, positive if it is clockwise in the image."""
    (ax, ay), (bx, by) = quad[2] - quad[0], quad[3] - quad[1]
    return float(ax * by - ay * bx) / 2
