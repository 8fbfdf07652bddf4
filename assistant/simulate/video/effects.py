"""Lighting, lens, sensor and transmission effects on rendered frames.

An effect takes a function from time to frame, a random generator and a strength, and returns another such function.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from random import Random

import cv2
import numpy as np
from cv2.typing import MatLike

from assistant.simulate.scenes.camera import (
    add_glare,
    add_noise_map,
    apply_attenuation,
    apply_flicker,
    compress_jpeg,
    generate_noise_map,
)
from assistant.simulate.scenes.rng import SceneRandom
from assistant.simulate.video.camera import FPS, HEIGHT_PX, SIDE_BAR_PX, WIDTH_PX, Points
from assistant.simulate.video.conditions import Conditions

type Render = Callable[[float], MatLike]

_SIZE_PX, _CENTER_PX = (WIDTH_PX, HEIGHT_PX), np.array([WIDTH_PX / 2, HEIGHT_PX / 2])


def apply_conditions(render: Render, conditions: Conditions, seed: int) -> Render:
    """Wrap `render` in the effects of `conditions`, in the order in which they act on light and signal."""
    effects = (
        (_add_long_exposure, conditions.low_light),
        (_add_shadows, conditions.shadows),
        (_add_glare, conditions.glare),
        (_add_vibration, conditions.vibration),
        (_add_barrel_distortion, conditions.wide_angle),
        (_add_autofocus, conditions.autofocus),
        (_add_flicker, conditions.flicker),
        (_add_auto_exposure, conditions.auto_exposure),
        (_add_low_light, conditions.low_light),
        (_add_side_bars, conditions.side_bars),
        (_add_downscaling, conditions.hd720),
        (_add_stream_faults, conditions.stream),
    )
    for index, (add_effect, strength) in enumerate(effects):
        if strength:
            render = add_effect(render, SceneRandom(Random(f"{seed} effect {index}").getrandbits(64)), strength)
    return render


def distort_points(points_px: Points, strength: float) -> Points:
    """Return the positions of `points_px` after barrel distortion."""
    distorted = points_px
    for _ in range(10):  # fixed-point iteration
        distorted = _CENTER_PX + (points_px - _CENTER_PX) / _compute_barrel_scale(distorted, strength)
    return distorted


def _add_long_exposure(render: Render, rng: SceneRandom, strength: float) -> Render:
    """Halve the frame rate, and blend each pair of frames."""

    def render_frame(time: float) -> MatLike:
        index = round(time * FPS) // 2 * 2
        return cv2.addWeighted(render(max(index - 1, 0) / FPS), 0.5, render(index / FPS), 0.5, 0)

    return render_frame


def _add_shadows(render: Render, rng: SceneRandom, strength: float) -> Render:
    """Move two soft shadows, which attenuate by up to 35%, on paths with periods of 7 to 16 s."""
    periods, phases = rng.numpy.uniform(7, 16, (2, 2)), rng.numpy.uniform(0, math.tau, (2, 2))

    def render_frame(time: float) -> MatLike:
        centers = _CENTER_PX * (np.array([[0.5], [1.5]]) + 0.5 * np.sin(math.tau * time / periods + phases))
        coverage = np.maximum.reduce([2 * _render_gaussian(center, (170, 230)) for center in centers]).clip(0, 1)
        return apply_attenuation(render(time), 1 - 0.35 * strength * coverage)

    return render_frame


def _add_glare(render: Render, rng: SceneRandom, strength: float) -> Render:
    """Add a fixed highlight, 50% opaque at its peak, near the center."""
    opacity = 0.5 * strength * _render_gaussian(_CENTER_PX * rng.numpy.uniform(0.7, 1.3, 2), (260, 200))
    transmission = cv2.merge([cv2.resize(cv2.convertScaleAbs(1 - opacity, alpha=255), _SIZE_PX)] * 3)
    return lambda time: add_glare(render(time), transmission)


def _add_vibration(render: Render, rng: SceneRandom, strength: float) -> Render:
    """Add jitter of up to 1.5 px per axis at 1.5 to 4.5 Hz, and a permanent offset of 15 px after 15 to 30 s."""
    frequencies, phases = rng.numpy.uniform(1.5, 4.5, (2, 2)), rng.numpy.uniform(0, math.tau, (2, 2))
    bump_time, angle = rng.uniform(15, 30), rng.uniform(0, math.tau)

    def render_frame(time: float) -> MatLike:
        offset = 0.75 * np.sin(math.tau * frequencies * time + phases).sum(1)
        offset += 15 * np.clip((time - bump_time) / 0.2, 0, 1) * np.array([math.cos(angle), math.sin(angle)])
        warp = np.column_stack([np.eye(2), strength * offset])
        return cv2.warpAffine(render(time), warp, _SIZE_PX, borderMode=cv2.BORDER_REPLICATE)

    return render_frame


def _add_barrel_distortion(render: Render, rng: SceneRandom, strength: float) -> Render:
    """Distort by 12% at the corners, with unit magnification at the center."""
    map_x, map_y = _create_barrel_maps(strength)
    return lambda time: cv2.remap(render(time), map_x, map_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _add_autofocus(render: Render, rng: SceneRandom, strength: float) -> Render:
    """Defocus by a sigma of up to 3 px for 0.5 to 1 s after motion ends, at most once in 4 to 8 s."""
    previous_sample: MatLike | None = None
    motion_time, start_time, duration_seconds, next_start_time = -math.inf, -math.inf, 1.0, 0.0

    def render_frame(time: float) -> MatLike:
        nonlocal previous_sample, motion_time, start_time, duration_seconds, next_start_time
        sample = (frame := render(time))[::12, ::12, 1].copy()
        if previous_sample is not None and (cv2.absdiff(sample, previous_sample) > 25).mean() > 0.002:
            motion_time = time
        elif time - motion_time < 0.3 and time >= next_start_time:
            start_time, duration_seconds, next_start_time = time, rng.uniform(0.5, 1), time + rng.uniform(4, 8)
        previous_sample, progress = sample, min(max((time - start_time) / duration_seconds, 0), 1)
        sigma = 3 * strength * abs(math.sin(math.tau * progress)) * (1.2 - 0.8 * progress)
        return cv2.GaussianBlur(frame, (0, 0), sigma) if sigma > 0.3 else frame

    return render_frame


def _add_flicker(render: Render, rng: SceneRandom, strength: float) -> Render:
    """Add the rolling-shutter bands of 50 Hz mains: three per frame, 12% peak to peak."""
    cycles_per_second = 100 * FPS / 29.8  # a sensor at exactly 30 fps would repeat the phase in every third frame
    return lambda time: apply_flicker(render(time), 0.06 * strength, HEIGHT_PX / 3, math.tau * cycles_per_second * time)


def _add_auto_exposure(render: Render, rng: SceneRandom, strength: float) -> Render:
    """Hold the first frame's mean level, with a time constant of 0.4 s, and its color balance, with one of 1.5 s."""
    target_means: Points | None = None
    log_gain, log_balance, previous_time = 0.0, np.zeros(3), 0.0

    def render_frame(time: float) -> MatLike:
        nonlocal target_means, log_gain, log_balance, previous_time
        means = np.asarray((frame := render(time))[::24, ::24], np.float64).mean((0, 1)) + 1
        target_means = means if target_means is None else target_means
        error, elapsed_seconds, previous_time = strength * np.log(target_means / means), abs(time - previous_time), time
        log_gain -= (error.mean() - log_gain) * math.expm1(-elapsed_seconds / 0.4)
        log_balance -= (error - error.mean() - log_balance) * math.expm1(-elapsed_seconds / 1.5)
        return _apply_gains(frame, np.exp(log_gain + log_balance))

    return render_frame


def _add_low_light(render: Render, rng: SceneRandom, strength: float) -> Render:
    """Apply a dim, warm cast, and add noise with a sigma of about 5 in luma and 2.5 in chroma."""
    gains, seed = 1 - strength * np.array([0.5, 0.33, 0.2]), rng.getrandbits(64)
    noise = generate_noise_map((WIDTH_PX + 256, HEIGHT_PX + 256), rng, strength)

    def render_frame(time: float) -> MatLike:
        x, y = Random(seed + round(time * FPS) // 2).randbytes(2)
        return add_noise_map(_apply_gains(render(time), gains), noise[y : y + HEIGHT_PX, x : x + WIDTH_PX])

    return render_frame


def _add_side_bars(render: Render, rng: SceneRandom, strength: float) -> Render:
    """Mask the frame to 4:3. `Environment` fits the table between the bars."""

    def render_frame(time: float) -> MatLike:
        frame = render(time)
        frame[:, :SIDE_BAR_PX] = frame[:, -SIDE_BAR_PX:] = 0
        return frame

    return render_frame


def _add_downscaling(render: Render, rng: SceneRandom, strength: float) -> Render:
    return lambda time: cv2.resize(render(time), Conditions(hd720=1).frame_size_px, interpolation=cv2.INTER_AREA)


def _add_stream_faults(render: Render, rng: SceneRandom, strength: float) -> Render:
    """Compress at JPEG quality 20, and repeat one frame for 1 s every 8 to 16 s."""
    seed = rng.getrandbits(64)
    render_compressed = lru_cache(1)(lambda time: compress_jpeg(render(time), 20))

    def render_frame(time: float) -> MatLike:
        index = round(time / 12)
        stall_time = 12 * index + Random(seed + index).uniform(-2, 2)
        return render_compressed(stall_time if index and 0 <= time - stall_time < strength else time).copy()

    return render_frame


def _apply_gains(frame: MatLike, bgr_gains: Points) -> MatLike:
    return cv2.LUT(frame, (np.arange(256)[:, None, None] * bgr_gains).round().clip(0, 255).astype(np.uint8))


def _render_gaussian(center_px: Points, sigmas_px: tuple[float, float]) -> Points:
    """Return a map of the frame, at 1/20 of its resolution, with a peak of 1."""
    y, x = np.ogrid[0:HEIGHT_PX:20, 0:WIDTH_PX:20]
    return np.asarray(
        np.exp(-(((x - center_px[0]) / sigmas_px[0]) ** 2 + ((y - center_px[1]) / sigmas_px[1]) ** 2) / 2)
    )


def _compute_barrel_scale(distorted_px: Points, strength: float) -> Points:
    squared_radii = ((distorted_px - _CENTER_PX) ** 2).sum(-1, keepdims=True)
    return np.asarray(1 + 0.12 * strength * squared_radii / (_CENTER_PX @ _CENTER_PX))


@lru_cache(1)
def _create_barrel_maps(strength: float) -> tuple[MatLike, MatLike]:
    grid = np.dstack(np.meshgrid(np.arange(float(WIDTH_PX)), np.arange(float(HEIGHT_PX))))
    sources = (_CENTER_PX + (grid - _CENTER_PX) * _compute_barrel_scale(grid, strength)).astype(np.float32)
    return sources[..., 0].copy(), sources[..., 1].copy()
