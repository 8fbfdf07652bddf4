"""Printing and recoloring effects on a flat face."""

import cv2
import numpy as np

from assistant.simulate.scenes.rng import Color, SceneRandom
from assistant.vision.recognition.types import Array


def sample_red_ink(rng: SceneRandom) -> Color:
    base_level = rng.uniform(10, 75)
    return base_level + rng.uniform(-10, 30), base_level + rng.uniform(-10, 10), rng.uniform(150, 245)


def sample_black_ink(rng: SceneRandom) -> Color:
    base_level = rng.uniform(5, 60)
    return base_level + rng.uniform(0, 20), base_level, base_level + rng.uniform(0, 6)


def stamp_mask(
    image: Array, mask: Array, center: tuple[float, float], size: tuple[float, float], ink: Color, weight: int = 0
) -> None:
    """Blend `ink` into `image` through `mask`, resized to `size`. `weight` dilates the mask by that many pixels."""
    if weight:
        mask = cv2.dilate(np.pad(mask, weight // 2 + 1), np.ones((weight + 1, weight + 1), np.uint8))
    image_height, image_width = image.shape[:2]
    width, height = max(2, min(round(size[0]), image_width)), max(2, min(round(size[1]), image_height))
    x = int(max(0, min(center[0] - width / 2, image_width - width)))
    y = int(max(0, min(center[1] - height / 2, image_height - height)))
    alpha = cv2.resize(mask, (width, height), interpolation=cv2.INTER_AREA)[..., None] * np.float32(1 / 255)
    roi = image[y : y + height, x : x + width]
    roi[:] = roi + (np.array(ink, np.float32) - roi) * alpha


def distort_elastically(image: Array, sigma_px: float, rng: SceneRandom) -> Array:
    """Warp `image` by a smooth random displacement field with a deviation of `sigma_px`."""
    height, width = image.shape[:2]
    displacements = rng.numpy.standard_normal((5, 4, 2), np.float32) * np.float32(sigma_px)
    coordinates = cv2.resize(displacements, (width, height), interpolation=cv2.INTER_CUBIC)
    coordinates[..., 0] += np.arange(width)
    coordinates[..., 1] += np.arange(height)[:, None]
    return cv2.remap(image, coordinates[..., 0], coordinates[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def stretch_from_center(image: Array, vertical_fraction: float, horizontal_fraction: float) -> Array:
    """Move the design outward from the center by the given fractions of the image height and width."""

    def compute_coordinates(length: int, fraction: float) -> Array:
        offsets = np.linspace(-1, 1, length)
        return ((offsets - 2 * fraction * np.tanh(5 * offsets) + 1) * (length - 1) / 2).astype(np.float32)

    map_x, map_y = np.meshgrid(
        compute_coordinates(image.shape[1], horizontal_fraction), compute_coordinates(image.shape[0], vertical_fraction)
    )
    return cv2.remap(image, map_x, map_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def tint_image(image: Array, color: Array | Color) -> Array:
    """Multiply `image` by `color`, so that white becomes `color`."""
    return cv2.transform(image, np.diag(np.divide(color, 255)))


def darken_inks(face: Array, red_darkening: float) -> Array:
    """Imitate the inks of Japanese sets: blue becomes black, green nearly black, and red darker by `red_darkening`."""
    blue, green, red = cv2.split(face)
    cool_excess = cv2.convertScaleAbs(cv2.subtract(cv2.max(blue, green), red), alpha=0.75)
    red_excess = cv2.convertScaleAbs(cv2.subtract(red, green), alpha=red_darkening)
    blue, green = (cv2.max(cv2.subtract(channel, cool_excess), cv2.min(channel, red)) for channel in (blue, green))
    return cv2.merge([blue, green, cv2.subtract(red, red_excess)])


def recolor_red(face: Array, rng: SceneRandom) -> Array:
    """Return `face` with all of its ink bright red and its background unchanged."""
    base_level = rng.uniform(0.05, 0.3)
    red = np.array([base_level + rng.uniform(-0.03, 0.08), base_level, rng.uniform(0.72, 1)])
    background_color = np.percentile(face[::2, ::2], 85, axis=(0, 1)).clip(20)
    lightness = (face / background_color).min(axis=2, keepdims=True)
    ink = np.clip((0.88 - lightness) / max(0.2, 0.88 - float(np.percentile(lightness, 12))), 0, 1)
    result: Array = (background_color * (1 - ink + red * ink)).astype(np.uint8)
    return result
