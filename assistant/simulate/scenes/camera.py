"""Illumination and camera effects for images of any size."""

import cv2
import numpy as np

from assistant.simulate.scenes.rng import SceneRandom
from assistant.vision.recognition.types import Array


def apply_lighting(image: Array, rng: SceneRandom) -> Array:
    """Apply random uneven illumination, and sometimes a hard shadow or glare."""
    size = image.shape[1::-1]
    grid_size = rng.choice([2, 3, 6])
    light: Array = rng.numpy.uniform(rng.uniform(0.45, 1), 1.08, (grid_size, grid_size)).astype(np.float32)
    light = cv2.resize(light, (80, 80), interpolation=cv2.INTER_CUBIC)
    if rng.sample_bool(0.3):
        shadow = np.ones_like(light)
        cv2.fillConvexPoly(shadow, rng.numpy.integers(-30, 110, (3, 2), np.int32), rng.uniform(0.35, 0.8))
        light = cv2.multiply(light, cv2.blur(shadow, (3, 3)))
    image = apply_attenuation(image, light)
    if rng.sample_bool(0.25):
        transmission, center = np.full((40, 40), 255, np.uint8), (rng.randint(0, 40), rng.randint(0, 40))
        cv2.circle(transmission, center, rng.randint(3, 14), rng.randint(115, 225), cv2.FILLED)
        image = add_glare(image, cv2.merge([cv2.resize(cv2.blur(transmission, (7, 7)), size)] * 3))
    return image


def apply_attenuation(image: Array, gains: Array) -> Array:
    """Multiply `image` by `gains`, a single-channel map of any resolution with values from 0 to 1.27."""
    gain_map = cv2.resize(cv2.convertScaleAbs(gains, alpha=200), image.shape[1::-1])
    return cv2.multiply(image, cv2.cvtColor(gain_map, cv2.COLOR_GRAY2BGR), scale=1 / 200)


def add_glare(image: Array, transmission: Array) -> Array:
    """Blend `image` toward white. `transmission` has the same shape, and is 255 where there is no glare."""
    return cv2.bitwise_not(cv2.multiply(cv2.bitwise_not(image), transmission, scale=1 / 255))


def apply_flicker(image: Array, amplitude: float, period_px: float, phase: float) -> Array:
    """Apply the horizontal bands that mains lighting causes with a rolling shutter."""
    phases = phase + 2 * np.pi * np.arange(len(image))[:, None] / period_px
    return apply_attenuation(image, 1 - amplitude * np.sin(phases))


def generate_noise_map(size_px: tuple[int, int], rng: SceneRandom, strength: float) -> Array:
    """Return low-light noise around 128, with a sigma of about 5 × `strength` in luma and half that in chroma."""
    width, height = size_px
    luma = cv2.resize(7.5 * rng.numpy.standard_normal((height // 2 + 1, width // 2 + 1), np.float32), size_px)
    chroma = cv2.resize(3.75 * rng.numpy.standard_normal((height // 6 + 1, width // 6 + 1, 3), np.float32), size_px)
    return cv2.convertScaleAbs(luma[..., None] + chroma, alpha=strength, beta=128)


def add_noise_map(image: Array, noise_map: Array) -> Array:
    return cv2.addWeighted(image, 1, noise_map, 1, -128)


def apply_exposure(image: Array, rng: SceneRandom) -> Array:
    """Apply a random saturation, white balance, exposure and contrast, and rarely a conversion to gray."""
    is_monochrome = rng.sample_bool(0.03)
    saturation = rng.uniform(0.65, 1.3) if rng.sample_bool(0.96) else rng.uniform(0.35, 0.65)
    image = cv2.transform(image, saturation * np.eye(3) + (1 - saturation) / 3)
    warmth = rng.gauss(0.02, 0.1)
    balance = np.exp(np.array([-warmth, 0, warmth]) * (1.3, 1, 0.7) + rng.numpy.normal(0, rng.choice([0.02, 0.05]), 3))
    gain = float(np.exp(0.3 - rng.uniform(0, 1.3) ** 3 * 0.75))
    if rng.sample_bool(0.06):  # exposure for a dark cloth saturates thin print
        gain = rng.uniform(1.3, 1.8)
    black_level = rng.uniform(-0.05, 0.08) if rng.sample_bool(0.8) else rng.uniform(0.08, 0.3)
    levels = np.linspace(0, 1, 256)[:, None] ** rng.log_uniform(0.65, 1.55)
    curve = (black_level + levels * (1 - black_level)) * balance * gain
    image = cv2.LUT(image, (curve * 255).clip(0, 255).astype(np.uint8)[:, None])
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR) if is_monochrome else image


def apply_blur(image: Array, rng: SceneRandom, max_blur_px: float) -> Array:
    """Apply random defocus or motion blur of up to about `max_blur_px`."""
    if rng.sample_bool(0.15):
        radius = max(1, round(rng.uniform(0.6, 1.5) * max_blur_px))
        y = rng.randint(0, 2 * radius)
        kernel = cv2.line(np.zeros((2 * radius + 1,) * 2, np.float32), (0, y), (2 * radius, 2 * radius - y), 1.0)
        return cv2.filter2D(image, -1, (kernel.T if rng.sample_bool(0.5) else kernel) / kernel.sum())
    if rng.sample_bool(0.25):
        return image
    sigmas = [rng.uniform(0.3, 1) * max_blur_px] * 2
    sigmas[rng.randrange(2)] *= rng.choice([1, 1, 1, 1.5])  # rectification stretches blur along one axis
    return cv2.GaussianBlur(image, (0, 0), sigmas[0], sigmaY=sigmas[1])


def add_noise(image: Array, rng: SceneRandom, sigma: float) -> Array:
    noise: Array = np.frombuffer(rng.numpy.bytes(image.size), np.uint8).reshape(image.shape)
    if rng.sample_bool(0.25):  # a webcam's denoiser leaves low-frequency noise in dim light
        noise = cv2.resize(noise[:: rng.randint(2, 3), :: rng.randint(2, 3)], image.shape[1::-1])
    noise_gain = sigma / 74  # the standard deviation of a uniform byte
    return cv2.addWeighted(image, 1, noise, noise_gain, -127.5 * noise_gain)


def compress_jpeg(image: Array, quality: int) -> Array:
    return np.asarray(
        cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_COLOR)
    )


def apply_camera_effects(image: Array, rng: SceneRandom, max_blur_px: float = 1.3) -> Array:
    """Apply exposure, blur, flicker, noise, sharpening and JPEG compression, each with its own probability."""
    image = apply_blur(apply_exposure(image, rng), rng, max_blur_px)
    if rng.sample_bool(0.1):
        image = apply_flicker(image, rng.uniform(0.03, 0.1), rng.log_uniform(60, 400), rng.uniform(0, 2 * np.pi))
    if rng.sample_bool(0.1):
        image = add_noise_map(image, generate_noise_map((image.shape[1], image.shape[0]), rng, rng.uniform(0.4, 1.2)))
    elif rng.sample_bool(0.6):
        image = add_noise(image, rng, rng.uniform(1, 2.7) ** 2)
    if rng.sample_bool(0.3):
        amount = rng.uniform(0.3, 1.3)
        image = cv2.addWeighted(image, 1 + amount, cv2.blur(image, (5, 5)), -amount, 0)
    return compress_jpeg(image, rng.randint(35, 95)) if rng.sample_bool(0.85) else image
