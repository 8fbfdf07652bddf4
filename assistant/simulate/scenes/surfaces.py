"""Table surfaces: photos, felt, patterned cloth and wood."""

import cv2
import numpy as np

from assistant.simulate.scenes.rng import Color, SceneRandom
from assistant.vision.recognition.types import Array


def generate_surface(backgrounds: list[Array], size_px: int, rng: SceneRandom) -> Array:
    """Return a square BGR surface of a random kind."""
    if rng.sample_bool(0.12):
        return generate_patterned_cloth((size_px, size_px), rng)
    if backgrounds:
        photo = rng.choice(backgrounds)
        side_px = int(min(photo.shape[:2]) * rng.uniform(0.4, 1))
        y, x = rng.randint(0, photo.shape[0] - side_px), rng.randint(0, photo.shape[1] - side_px)
        texture = cv2.resize(photo[y : y + side_px, x : x + side_px], (size_px, size_px))
        if rng.sample_bool(0.42):
            return texture
    else:
        texture = rng.numpy.integers(0, 256, (size_px, size_px, 3), np.uint8)
    if rng.sample_bool(0.25):
        return _generate_wood(size_px, rng)
    felt = (rng.uniform(30, 130), rng.uniform(70, 170), rng.uniform(0, 70))
    red = sample_red_cloth_color(rng)
    white, black = (rng.uniform(170, 270),) * 3, (rng.uniform(10, 60),) * 3
    cloth = np.multiply(rng.choice([felt, felt, red, rng.sample_color(), white, white, black]), 0.9)
    return cv2.transform(texture, np.c_[np.eye(3) * rng.uniform(0, 0.2), cloth])


def sample_red_cloth_color(rng: SceneRandom) -> Color:
    return rng.uniform(15, 70), rng.uniform(15, 60), rng.uniform(110, 220)


def generate_patterned_cloth(size_px: tuple[int, int], rng: SceneRandom) -> Array:
    """Return a BGR cloth of `size_px` (width, height) that repeats a check, stripe, dot or line motif."""
    side_px = 48
    colors = [rng.choice([(230, 235, 235), rng.sample_color()]), rng.sample_color(0, 200)]
    rng.shuffle(colors)
    motif = np.zeros((side_px, side_px), np.uint8)
    match rng.randrange(4):
        case 0:
            motif[: rng.randint(8, 24)] += 127
            motif[:, : rng.choice([0, 12, 24])] += 127
        case 1:
            cv2.circle(motif, (side_px, side_px), rng.randint(8, 36), 255, rng.choice([cv2.FILLED, 4]), cv2.LINE_AA)
        case _:
            for start, end in (rng.numpy.integers(0, 4, (rng.randint(2, 6), 2, 2)) * side_px // 3).tolist():
                cv2.line(motif, start, end, 255, rng.randint(2, 6), cv2.LINE_AA)
    motif = np.pad(motif, ((0, side_px), (0, side_px)), mode="symmetric")
    motif = (colors[0] + motif[..., None] / 255 * np.subtract(colors[1], colors[0])).astype(np.uint8)
    warp = cv2.getRotationMatrix2D((0, 0), np.degrees(rng.sample_angle()), rng.log_uniform(0.4, 2.5))
    return cv2.warpAffine(motif, warp, size_px, borderMode=cv2.BORDER_WRAP)


def _generate_wood(size_px: int, rng: SceneRandom) -> Array:
    """Return boards whose color is often close to that of an amber tile back."""
    lines = rng.numpy.normal(128, rng.uniform(3, 12), (rng.randint(40, 300), rng.randint(3, 12)))
    grain = cv2.resize(lines.astype(np.uint8), (size_px, size_px))
    grain[rng.randrange(size_px) :: rng.randint(120, 500)] = 75  # gaps between boards
    color = np.array([rng.uniform(0.3, 0.62), rng.uniform(0.62, 0.82), 1]) * rng.uniform(90, 230)
    return cv2.merge([cv2.convertScaleAbs(grain, alpha=level / 128) for level in color])
