"""Arms that reach in from the table's edge: their trajectories, textures and occlusion."""

import cmath
import math
from bisect import bisect_right
from functools import lru_cache
from itertools import pairwise
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from assistant.simulate.video.camera import HEIGHT_PX, WIDTH_PX, Camera, Points
from assistant.simulate.video.conditions import Conditions
from assistant.simulate.video.motion import Pose, Trajectory, smoothstep
from assistant.simulate.video.sprites import Box, Color, Sprite

TRAVEL_SECONDS, TREMOR_MM = 0.36, 1.3
# The texture has 1 px per mm. The fingertips are at `_ORIGIN`, and the arm extends downward.
_TEXTURE_SIZE, _ORIGIN = (176, 1000), np.array([84, 36])
_HAND_HEIGHT_MM, _STRIP_HEIGHT_PX = 30.0, 72
_MAX_REACH_MM, _SPEED_MM_PER_SECOND = 980, 2200
_LEAN_SECONDS, _ARM_SLOPE, _FADE_MM = 0.5, 0.12, 160
_SKIN_COLORS = [(168, 192, 236), (140, 175, 226), (122, 162, 212), (96, 134, 186), (68, 100, 150), (48, 68, 106)]
_SLEEVE_COLORS = [
    (60, 44, 36),
    (44, 44, 46),
    (224, 226, 228),
    (52, 48, 150),
    (150, 112, 72),
    (128, 130, 134),
    (70, 150, 190),
]
# Each limb is a chain of (x, y, radius). The thumb is first.
_Limb = list[tuple[float, float, float]]
_OPEN_HAND: list[_Limb] = [
    [(-16, 128, 19), (-39, 98, 12), (-51, 66, 9)],
    [(-20, 84, 11), (-24, 40, 9.3), (-25, 4, 7.8)],
    [(-1, 80, 11), (-2, 33, 9.6), (-2, -7, 8)],
    [(17, 84, 10.5), (20, 39, 9), (21, 3, 7.6)],
    [(31, 94, 9.5), (40, 60, 8), (44, 32, 6.8)],
]
_PINCHING_HAND: list[_Limb] = [
    [(-14, 112, 19), (-30, 70, 12), (-16, 26, 9)],
    [(-13, 68, 11.5), (-6, 28, 10), (-1, 2, 8)],
    [(5, 67, 11.5), (13, 29, 10), (15, 12, 8.4)],
    [(21, 72, 11), (30, 40, 9.4), (29, 32, 8.4)],
    [(33, 83, 10), (43, 58, 8.4), (42, 52, 7.6)],
]


class ArmStyle(NamedTuple):
    skin_color: Color
    sleeve_color: Color
    cuff_mm: int
    is_striped: bool
    is_gloved: bool = False


class Lean(NamedTuple):
    """A period in which the hand rests at `position` on the table whenever it has no action."""

    start_time: float
    end_time: float
    position: complex


class Arm:
    """One arm of a player. In its poses, `flip` above 0.5 means that the fingers pinch."""

    def __init__(self, rest_position: complex, outward: complex, style: ArmStyle) -> None:
        self.style, self.rest_position, self.shoulder = style, rest_position, rest_position + 200 * outward
        self._rest_pose = Pose(rest_position.real, rest_position.imag, tremor_mm=TREMOR_MM)
        self.trajectory = Trajectory(0, self._rest_pose)
        self.leans: list[Lean] = []  # in order, without overlap

    @property
    def idle_time(self) -> float:
        """The end time of the last action, excluding the return to `rest_position`."""
        return self.trajectory.times[-2] if len(self.trajectory.times) > 1 else 0

    def get_arrival_time(self, position: complex, time: float) -> float:
        """Return the earliest time, not before `time`, at which the hand can be at `position`."""
        if len(self.trajectory.times) == 1:
            return max(time, TRAVEL_SECONDS)
        return max(
            time,
            self.idle_time
            + 0.12
            + abs(self.clamp_to_reach(position) - self.trajectory.poses[-2].position) / _SPEED_MM_PER_SECOND,
        )

    def move_to(self, time: float, position: complex, *, is_pinching: bool = False) -> None:
        """Arrive at `position` at `time`, from `rest_position` unless the last action has only just ended."""
        if time - self.idle_time >= 2.2 * TRAVEL_SECONDS or len(self.trajectory.times) == 1:
            self.trajectory.hold_until(time - TRAVEL_SECONDS)
            self.trajectory.hold_until(time)
        self.continue_to(time, position, is_pinching=is_pinching)

    def continue_to(self, time: float, position: complex, *, is_pinching: bool = False) -> None:
        """Move directly from the end of the last action to `position`, arriving at `time`."""
        position = self.clamp_to_reach(position)
        self.trajectory.remove_last_keyframe()
        self.trajectory.add_keyframe(
            time, Pose(position.real, position.imag, flip=float(is_pinching), tremor_mm=TREMOR_MM)
        )
        self.trajectory.add_keyframe(self.trajectory.end_time + TRAVEL_SECONDS, self._rest_pose)

    def clamp_to_reach(self, position: complex) -> complex:
        return position + self.get_shoulder_direction(position) * max(abs(position - self.shoulder) - _MAX_REACH_MM, 0)

    def get_shoulder_direction(self, position: complex) -> complex:
        return cmath.rect(1, cmath.phase(self.shoulder - position))

    def get_pose(self, time: float) -> Pose:
        """Return the pose of `trajectory`, or during a lean and between actions, a pose on the table."""
        pose, times, poses = self.trajectory.get_pose(time), self.trajectory.times, self.trajectory.poses
        lean_index, index = bisect_right(self.leans, time, key=lambda lean: lean.start_time), bisect_right(times, time)
        if not lean_index or any(keyframe != self._rest_pose for keyframe in poses[index - 1 : index + 1]):
            return pose
        lean = self.leans[lean_index - 1]
        start_time, end_time = max(lean.start_time, times[index - 1]), min([lean.end_time, *times[index : index + 1]])
        weight = smoothstep(min(max(min(time - start_time, end_time - time) / _LEAN_SECONDS, 0), 1))
        return pose.move_to(pose.position + (lean.position - pose.position) * weight)

    def is_covering(self, time: float, position: complex) -> bool:
        hand_position = self.get_pose(time).position
        offset = (position - hand_position) / self.get_shoulder_direction(hand_position)
        return offset.real > -25 and abs(offset.imag) < 70

    def draw_onto(self, image: MatLike, time: float, camera: Camera, gains: Color) -> None:
        pose = self.get_pose(time)
        if abs(pose.position - self.rest_position) < 10 and not camera.is_wide_view:
            return
        is_fast = abs(pose.position - self.get_pose(time - 0.02).position) > 14
        texture = _render_lit_texture(self.style, pose.flip > 0.5, is_fast, gains)
        direction = self.get_shoulder_direction(pose.position)
        if camera.is_wide_view:
            # The arm rises toward the shoulder. Its texture faces the camera, so that it occludes like a cylinder.
            texture = _fade_texture(texture, round(abs(self.shoulder - pose.position)) + _FADE_MM)
            tip, axis = np.array([pose.x, pose.y, pose.z + 12]), np.array([direction.real, direction.imag, _ARM_SLOPE])
            lateral = np.cross(axis, camera.position - tip)
            pixels = camera.project([tip, tip + 100 * lateral / np.linalg.norm(lateral), tip + 200 * axis])
            pixels[2] += pixels[2] - pixels[0]  # the warp is affine, so match the perspective at the hand
        else:
            positions = [pose.position, pose.position - 100j * direction, pose.position + 400 * direction]
            pixels = camera.project([(position.real, position.imag, _HAND_HEIGHT_MM) for position in positions])
            # Keep the scale at `_HAND_HEIGHT_MM`, but align the fingertips with the object that they touch.
            pixels += camera.project([(pose.x, pose.y, pose.z + 8)]) - pixels[0]
        texture_points = _ORIGIN + np.array([(0, 0), (100, 0), (0, 400)])
        warp = np.asarray(
            cv2.getAffineTransform(texture_points.astype(np.float32), pixels.astype(np.float32)), np.float64
        )
        height, width = texture.shape[:2]
        outline = np.array([(0, 0, 1), (width, 0, 1), (width, height, 1), (0, height, 1)]) @ warp.T
        for box in _split_into_strips(outline):
            strip = cv2.warpAffine(texture, warp - ((0, 0, box.x1), (0, 0, box.y1)), (box.x2 - box.x1, box.y2 - box.y1))
            Sprite.from_bgra(box, strip).draw_onto(image)


def sample_arm_style(rng: Random) -> ArmStyle:
    cuff_mm = rng.choice([185, 200, 215, 300, 420])
    return ArmStyle(rng.choice(_SKIN_COLORS), rng.choice(_SLEEVE_COLORS), cuff_mm, rng.random() < 0.3)


def restyle_arm(style: ArmStyle, conditions: Conditions, rng: Random) -> ArmStyle:
    """Return `style` with the long sleeves or gloves of `conditions`, in uniformly random colors."""
    sleeve_color, glove_color = ((rng.uniform(0, 255), rng.uniform(0, 255), rng.uniform(0, 255)) for _ in range(2))
    if conditions.has_sleeves:
        style = style._replace(sleeve_color=sleeve_color, cuff_mm=rng.choice([130, 185]))
    if conditions.has_gloves:
        glove_color = rng.choice([glove_color, glove_color, (235, 235, 235), (30, 30, 30)])
        style = style._replace(skin_color=glove_color, cuff_mm=min(style.cuff_mm, 200), is_gloved=True)
    return style


def _fade_texture(texture: MatLike, length_mm: int) -> MatLike:
    """Return the first `length_mm` rows of `texture`, fading to transparent over the last `_FADE_MM`."""
    texture = texture[:length_mm].copy()
    texture[-_FADE_MM:] = texture[-_FADE_MM:] * np.linspace(1, 0, _FADE_MM, dtype=np.float32)[:, None, None]
    return texture


def _split_into_strips(outline: Points) -> list[Box]:
    """Return horizontal strips that cover `outline`. For a diagonal arm, they are far smaller than one box."""
    corners, boxes = outline.tolist(), []
    top, bottom = max(int(outline[:, 1].min()), 0), min(int(outline[:, 1].max()) + 1, HEIGHT_PX)
    for y1 in range(top, bottom, _STRIP_HEIGHT_PX):
        y2 = min(y1 + _STRIP_HEIGHT_PX, bottom)
        xs = [x for x, y in corners if y1 <= y <= y2]
        for (ax, ay), (bx, by) in zip(corners, corners[1:] + corners[:1], strict=True):
            xs += [ax + (bx - ax) * (y - ay) / (by - ay) for y in (y1, y2) if (ay < y) != (by < y)]
        if xs:
            boxes.append(Box(max(int(min(xs)), 0), y1, min(int(max(xs)) + 1, WIDTH_PX), y2))
    return [box for box in boxes if box.area]


@lru_cache(maxsize=24)
def _render_lit_texture(style: ArmStyle, is_pinching: bool, is_fast: bool, gains: Color) -> MatLike:
    texture = cv2.multiply(_render_texture(style, is_pinching), np.array([*gains, 1.0]))
    return cv2.blur(texture, (5, 11)) if is_fast else texture


@lru_cache(maxsize=24)
def _render_texture(style: ArmStyle, is_pinching: bool) -> MatLike:
    skin_heights, sleeve_heights = _compute_skin_heights(is_pinching), _compute_sleeve_heights(style.cuff_mm)
    color = np.where(
        sleeve_heights[..., None] > 0, np.array(style.sleeve_color, np.float32), np.array(style.skin_color, np.float32)
    )
    if style.is_striped:
        color[(sleeve_heights > 0) & (np.arange(_TEXTURE_SIZE[1])[:, None] % 34 < 9)] = (190, 190, 186)
    for limb in [] if style.is_gloved else _PINCHING_HAND[:2] if is_pinching else _OPEN_HAND:
        x, y, _ = limb[-1]
        nail_color = [min(255, 0.85 * c + 48) for c in style.skin_color]
        cv2.ellipse(color, np.add(_ORIGIN, (x, y + 1)).tolist(), (4, 6), 0, 0, 360, nail_color, -1)
    heights = cv2.GaussianBlur(np.maximum(skin_heights, sleeve_heights), (0, 0), 1.3)
    gradient_x, gradient_y = cv2.Sobel(heights, -1, 1, 0, scale=1 / 8), cv2.Sobel(heights, -1, 0, 1, scale=1 / 8)
    shading = 0.42 + 0.58 * np.clip(
        (0.92 + 0.3 * gradient_x + 0.25 * gradient_y) / np.sqrt(1 + gradient_x**2 + gradient_y**2), 0, 1
    )
    alpha = cv2.GaussianBlur(((skin_heights > 0) | (sleeve_heights > 0)).astype(np.float32), (0, 0), 0.8)
    shadow = 0.42 * cv2.blur(cv2.blur(np.roll(alpha, (7, 8), (0, 1)), (15, 15)), (11, 11))
    shadow[:12] = 0
    layer = np.dstack([color * (shading * alpha)[..., None], 255 * (alpha + (1 - alpha) * shadow)])
    return np.asarray(layer.clip(0, 255), np.uint8)


@lru_cache
def _compute_skin_heights(is_pinching: bool) -> MatLike:
    """Return the height map of the fingers, the back of the hand and the forearm."""
    limbs = _PINCHING_HAND if is_pinching else _OPEN_HAND
    wrist_y = 150 if is_pinching else 165
    bones: list[_Limb] = [[(limb[0][0], limb[0][1], 13), (limb[0][0] * 0.4, wrist_y, 18)] for limb in limbs[1:]]
    heights = np.zeros(_TEXTURE_SIZE[::-1], np.float32)
    for chain in [*limbs, *bones]:
        _add_limb_heights(heights, chain, 0.75)
    _add_limb_heights(heights, [(2, wrist_y - 30, 30), (2, wrist_y + 18, 27), (2, 330, 40), (2, 440, 42)], 0.55)
    return np.where(heights > 0, cv2.blur(heights, (5, 5)), 0).astype(np.float32)


@lru_cache
def _compute_sleeve_heights(cuff_mm: int) -> MatLike:
    y, x = np.ogrid[: _TEXTURE_SIZE[1], : _TEXTURE_SIZE[0]]
    y, x = y - _ORIGIN[1], x - _ORIGIN[0] - 2
    folds = np.sin(y / 13 + x / 19 + 2.2 * np.sin(y / 47)) * np.sin(y / 71 + x / 37)
    radius = np.interp(y, (180, 260, 420, 900), (35, 46, 52, 60)) + 2 * folds
    bulge = np.sqrt(np.maximum(radius**2 - x**2, 0))
    return np.asarray(np.where((bulge > 0) & (y > cuff_mm + x**2 / 260), 0.7 * bulge + 2.6 * folds + 4, 0), np.float32)


def _add_limb_heights(heights: MatLike, chain: _Limb, roundness: float) -> None:
    for (ax, ay, ar), (bx, by, br) in pairwise(chain):
        max_radius = math.ceil(max(ar, br))
        top = max(int(min(ay, by)) - max_radius + int(_ORIGIN[1]), 0)
        rows = heights[top : int(max(ay, by)) + max_radius + _ORIGIN[1]]
        y, x = np.ogrid[top : top + len(rows), : _TEXTURE_SIZE[0]]
        dx, dy = x - _ORIGIN[0] - ax, y - _ORIGIN[1] - ay
        fraction = np.clip((dx * (bx - ax) + dy * (by - ay)) / ((bx - ax) ** 2 + (by - ay) ** 2), 0, 1)
        squared_heights = (
            (ar + (br - ar) * fraction) ** 2 - (dx - fraction * (bx - ax)) ** 2 - (dy - fraction * (by - ay)) ** 2
        )
        np.maximum(rows, roundness * np.sqrt(np.maximum(squared_heights, 0)), out=rows, casting="unsafe")
