"""The table surface, lighting, sensor noise and camera bumps."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from random import Random

import cv2
import numpy as np
from cv2.typing import MatLike

from assistant.simulate.faces import render_face
from assistant.simulate.scenes.canvas import create_rectangle, rotate_points
from assistant.simulate.scenes.mats import draw_printed_box, sample_line_color
from assistant.simulate.scenes.rng import SceneRandom
from assistant.simulate.scenes.surfaces import generate_patterned_cloth, sample_red_cloth_color
from assistant.simulate.video.camera import FPS, HEIGHT_PX, SIDE_BAR_PX, WIDTH_PX, Camera, Points
from assistant.simulate.video.conditions import Conditions
from assistant.simulate.video.motion import smoothstep
from assistant.simulate.video.objects import CARD_SIZE_MM
from assistant.simulate.video.zones import Zone
from assistant.vision.calibration.layout import Layout

_SURFACE_SIZE_MM = (1500, 920)
_FELT_COLORS = [(62, 112, 34), (74, 104, 22), (44, 86, 30), (112, 72, 34), (46, 40, 104), (62, 60, 58)]
_WOOD_COLORS = [(52, 84, 132), (108, 152, 192), (34, 48, 76)]
_FLOOR_COLOR = (38, 42, 48)
_NOISE_BAND_PX, _NOISE_MARGIN_PX = 24, 256
# Webcams denoise over several frames. Holding the noise also halves the video file size.
_FRAMES_PER_NOISE_SAMPLE = 3
_SHAKE_SECONDS, _LIGHT_STEPS_PER_SECOND = 0.4, 10


@dataclass(frozen=True, eq=False)
class LightChange:
    """A fade to `gains`, which are BGR gains on a coarse grid over the image."""

    start_time: float
    fade_seconds: float
    gains: Points


class Environment:
    """Every result is a function of the constructor's arguments and the time only.

    `layout` is drawn for `reference_camera`. `camera` films the same zones from where `conditions` put it.
    """

    def __init__(self, seed: int, layout: Layout, conditions: Conditions) -> None:
        self._seed, self._layout, self._conditions = seed, layout, conditions
        self._bump_rng, self._light_rng = Random(f"{seed} knocks"), Random(f"{seed} light")
        rng = Random(f"{seed} room")
        self.camera = self.reference_camera = Camera.create_random(rng)
        if conditions.slant_degrees or conditions.side_bars:
            polygons = [layout.dealer, layout.used, *(seat.pieces for seat in layout.seats)]
            vertices = np.concatenate([polygon for polygon in polygons if polygon]) * (WIDTH_PX, HEIGHT_PX)
            points = np.c_[1.04 * self.camera.unproject(vertices), np.zeros(len(vertices))]
            self.camera = self.camera.fit_view(
                points, conditions.slant_degrees, SIDE_BAR_PX * bool(conditions.side_bars)
            )
        self.blur_sigma = rng.uniform(0.45, 0.7)
        self._is_wood = rng.random() < 0.3
        self._surface_color = rng.choice(_WOOD_COLORS if self._is_wood else _FELT_COLORS)
        self._noise_level = rng.uniform(1.8, 3.2)
        self._bumps = [(-math.inf, self.camera)]
        self._light_changes = [LightChange(-1, 1, self._sample_gains())]

    def generate_until(self, end_time: float) -> None:
        """Generate all random changes up to `end_time`. After that, threads can share this object."""
        self.get_bumps(end_time)
        self.get_light_state(end_time)

    def get_bumps(self, end_time: float) -> list[tuple[float, Camera]]:
        """Return (time, camera) for the initial pose and for each bump, up to at least one after `end_time`."""
        while self._bumps[-1][0] <= end_time:
            time = max(self._bumps[-1][0], 0) + self._bump_rng.uniform(45, 210)
            self._bumps.append((time, self.camera.apply_bump(self._bump_rng)))
        return self._bumps

    def get_camera(self, time: float) -> Camera:
        bumps = self.get_bumps(time)
        index = bisect_right(bumps, time, key=lambda bump: bump[0]) - 1
        fraction = (time - bumps[index][0]) / _SHAKE_SECONDS
        if fraction >= 1:
            return bumps[index][1]
        return bumps[index - 1][1].interpolate_bump(
            bumps[index][1], 1 - (1 - fraction) ** 2 * math.cos(3 * math.pi * fraction)
        )

    def get_light_state(self, time: float) -> tuple[int, float]:
        """Return the index of the latest light change and its progress, quantized so that frames reuse the gains."""
        while self._light_changes[-1].start_time <= time:
            start_time = self._light_changes[-1].start_time + self._light_rng.uniform(12, 45)
            self._light_changes.append(
                LightChange(start_time, self._light_rng.choice([0.1, 0.6, 1.5, 3]), self._sample_gains())
            )
        index = bisect_right(self._light_changes, time, key=lambda change: change.start_time) - 1
        elapsed = (
            math.ceil((time - self._light_changes[index].start_time) * _LIGHT_STEPS_PER_SECOND)
            / _LIGHT_STEPS_PER_SECOND
        )
        return index, smoothstep(min(elapsed / self._light_changes[index].fade_seconds, 1))

    def interpolate_gains(self, index: int, fraction: float) -> Points:
        return (
            self._light_changes[max(index - 1, 0)].gains * (1 - fraction) + self._light_changes[index].gains * fraction
        )

    def render_surface(self, camera: Camera) -> MatLike:
        to_table = np.array([[1, 0, -_SURFACE_SIZE_MM[0] / 2], [0, 1, -_SURFACE_SIZE_MM[1] / 2], [0, 0, 1]])
        warp = camera.homography @ to_table
        border = cv2.BORDER_CONSTANT if camera.is_wide_view else cv2.BORDER_REFLECT
        size = (WIDTH_PX, HEIGHT_PX)
        return cv2.warpPerspective(self._surface_texture, warp, size, borderMode=border, borderValue=_FLOOR_COLOR)

    def add_noise(self, frame: MatLike, time: float) -> None:
        """Add noise in place. Each band of rows has its own texture offset, so no pattern moves coherently."""
        tops = range(0, HEIGHT_PX, _NOISE_BAND_PX)
        offsets = Random(round(time * FPS) // _FRAMES_PER_NOISE_SAMPLE).randbytes(2 * len(tops))
        for top, y, x in zip(tops, offsets[::2], offsets[1::2], strict=True):
            band = frame[top : top + _NOISE_BAND_PX]
            cv2.add(band, self._noise_texture[y : y + _NOISE_BAND_PX, x : x + WIDTH_PX], dst=band)

    @cached_property
    def _noise_texture(self) -> MatLike:
        # Webcam noise is spatially correlated, and stronger in luma than in chroma.
        rng = self._create_rng("noise")
        shape = ((_NOISE_BAND_PX + _NOISE_MARGIN_PX) // 2, (WIDTH_PX + _NOISE_MARGIN_PX) // 2)
        noise = rng.standard_normal((*shape, 1), np.float32) + rng.random((*shape, 3), np.float32)
        return cv2.resize(((noise + 2) * self._noise_level).clip(0, 255).astype(np.uint8), None, fx=2, fy=2)

    @cached_property
    def _surface_texture(self) -> MatLike:
        rng = self._create_rng("surface")

        def generate_noise(column_count: int, row_count: int, strength: float) -> MatLike:
            coarse = rng.standard_normal((row_count, column_count), np.float32) * np.float32(strength)
            return cv2.resize(coarse, _SURFACE_SIZE_MM, interpolation=cv2.INTER_CUBIC)

        cloth, cloth_rng = self._conditions.cloth, SceneRandom(Random(f"{self._seed} cloth").getrandbits(64))
        if self._is_wood and not cloth:
            rings = np.sin(np.arange(_SURFACE_SIZE_MM[1], dtype=np.float32)[:, None] / 3.5 + generate_noise(5, 14, 4))
            brightness = 1 + 0.05 * rings + generate_noise(24, 500, 0.04) + generate_noise(4, 30, 0.04)
            brightness[::153] *= 0.6
        else:
            brightness = 1 + generate_noise(900, 550, 0.03) + generate_noise(70, 44, 0.008) + generate_noise(9, 6, 0.02)
        red, white = sample_red_cloth_color(cloth_rng), (cloth_rng.uniform(215, 240),) * 3
        color = red if cloth == "red" else white if cloth else self._surface_color
        channels: list[MatLike] = [cv2.convertScaleAbs(brightness, alpha=level) for level in color]
        texture = cv2.merge(channels)
        if cloth == "patterned":
            texture = cv2.multiply(texture, generate_patterned_cloth(_SURFACE_SIZE_MM, cloth_rng), scale=1 / 255)
        if self._conditions.has_mat:
            self._draw_mat(texture, cloth_rng)
        return texture

    def _draw_mat(self, texture: MatLike, rng: SceneRandom) -> None:
        """Print a row of card-sized boxes, some with a suit symbol, in the zone of each seat and of the dealer."""
        color, line_width = sample_line_color(rng), rng.randint(1, 3)
        while abs(np.mean(color) - np.median(texture[::20, ::20])) < 50:
            color = sample_line_color(rng)
        # The central symbol of each ace, as a mask.
        symbols = {suit: ~render_face(f"A{suit}")[98:238, 50:190, 1] for suit in "SHDC"}
        width, height = np.add(CARD_SIZE_MM[:2], rng.uniform(0, 6))
        origin = np.divide(_SURFACE_SIZE_MM, 2)
        outline = create_rectangle(-width / 2, -height / 2, width / 2, height / 2)
        for polygon in (self._layout.dealer, *(seat.pieces for seat in self._layout.seats)):
            zone = Zone.from_polygon(polygon, self.reference_camera)
            zone = zone if zone.half_size.real > zone.half_size.imag else zone.orient_toward(zone.right)
            box_count = int(2 * zone.half_size.real / (width + 8))
            for index in range(box_count):
                center = zone.convert_to_table((index - (box_count - 1) / 2) * (width + 8))
                quad = rotate_points(outline, zone.angle) + np.add(origin, (center.real, center.imag))
                draw_printed_box(texture, quad, color, line_width, [symbols], width, rng)

    def _create_rng(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng(Random(f"{self._seed} {purpose}").getrandbits(64))

    def _sample_gains(self) -> Points:
        """Return a lamp's radial falloff with a random color temperature, often with a person's soft shadow."""
        uniform = self._light_rng.uniform
        y, x = np.ogrid[-0.56:0.56:18j, -1:1:32j]
        falloff = 1 - uniform(0.08, 0.22) * ((x - uniform(-0.3, 0.3)) ** 2 + (y - uniform(-0.2, 0.2)) ** 2)
        shadow = np.exp(-((x - uniform(-1, 1)) ** 2 + (y - uniform(-0.7, 0.7)) ** 2) / uniform(0.06, 0.25))
        brightness = falloff * (1 - max(uniform(-0.2, 0.32), 0) * shadow) * uniform(0.74, 1.06)
        warmth = uniform(-0.05, 0.15)
        return np.asarray(brightness[..., None] * (min(1 - warmth, 1), 0.98 - warmth / 3, min(1 + warmth, 1)))
