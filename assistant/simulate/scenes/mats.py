"""Hard negatives for card backs and blank tiles: boxes printed on a mat, and flat objects of a piece's size."""

import cv2
import numpy as np

from assistant.simulate.scenes.artwork import Artwork, Glyphs
from assistant.simulate.scenes.canvas import Canvas, create_rectangle, rotate_points
from assistant.simulate.scenes.print_effects import stamp_mask
from assistant.simulate.scenes.rng import Color, SceneRandom
from assistant.vision.recognition.types import Array


def add_mat(canvas: Canvas, artwork: Artwork, rng: SceneRandom) -> list[Array]:
    """Draw printed boxes, phones, coasters and cables. Return the image quad of each box and object."""
    height = rng.log_uniform(50, 300)
    width = height * rng.uniform(0.6, 0.85)
    outline = create_rectangle(-width / 2, -height / 2, width / 2, height / 2)
    line_color = sample_line_color(rng)
    line_width = max(1, round(height * rng.uniform(0.008, 0.035)))
    quads = []
    for _ in range(rng.randint(1, 3)):
        origin, angle = rng.numpy.uniform(-280, 280, 2), rng.sample_angle()
        if rng.sample_bool(0.35):
            quads.append(_add_flat_object(canvas, artwork, origin, height, rng))
            continue
        pitch, curvature = width * rng.uniform(1, 1.35), rng.choice([0, 0, 0.2])
        for column in range(rng.randint(1, 5)):
            center = origin + rotate_points((column * pitch, 0), angle + column * curvature / 2)
            quads.append(canvas.viewpoint.project(rotate_points(outline, angle + column * curvature) + center))
            draw_printed_box(
                canvas.image, quads[-1], line_color, line_width, artwork.pips + artwork.letters, width, rng
            )
    if rng.sample_bool(0.5):
        center_px = rng.numpy.integers(-200, 840, 2).tolist()
        cv2.circle(canvas.image, center_px, rng.randint(40, 600), line_color, line_width, cv2.LINE_AA)
    for _ in range(rng.choice([0, 0, 0, 2, 6])):
        _add_cable(canvas, rng)
    return quads


def sample_line_color(rng: SceneRandom) -> Color:
    return rng.choice([(225, 230, 230), (190, 200, 200), (70, 200, 230), (25, 25, 25), rng.sample_color()])


def draw_printed_box(
    image: Array, quad: Array, color: Color, line_width: int, fonts: list[Glyphs], size_px: float, rng: SceneRandom
) -> None:
    """Outline `quad`, which is `size_px` wide, and often print a glyph from `fonts` in it."""
    cv2.polylines(image, [quad.astype(np.int32)], True, color, line_width, cv2.LINE_AA)
    if fonts and rng.sample_bool(0.6):
        glyph, size = rng.choice(list(rng.choice(fonts).values())), size_px * rng.uniform(0.3, 0.65)
        glyph_color = rng.choice([(20, 20, 20), (40, 30, 170), color])
        stamp_mask(image, np.rot90(glyph, rng.randrange(4)).copy(), tuple(quad.mean(0)), (size, size), glyph_color)


def _add_flat_object(canvas: Canvas, artwork: Artwork, center: Array, size: float, rng: SceneRandom) -> Array:
    """Draw a phone or a wallet (dark, oblong), or a coaster (square or round), and return its image quad."""
    if is_dark := rng.sample_bool(0.55):
        aspect, corner_ratio = rng.uniform(0.42, 0.8), rng.uniform(0.02, 0.15)
        surface = np.full((120, 60, 3), np.add(rng.sample_color(0, 18), rng.uniform(5, 65)), np.uint8)
        surface[3:-3, 3:-3] = np.add(rng.sample_color(0, 12), rng.uniform(5, 60))
    else:
        aspect, corner_ratio = 1, rng.choice([0.03, 0.1, 0.49, 0.49])
        color = rng.choice([(90, 140, 190), (225, 230, 232), rng.sample_color()])
        surface = rng.numpy.normal(color, rng.uniform(0, 12), (60, 60, 3)).clip(0, 255).astype(np.uint8)
        cv2.circle(surface, (30, 30), rng.randint(10, 27), rng.sample_color(), rng.randint(1, 4), cv2.LINE_AA)
    if is_dark and artwork.backgrounds and rng.sample_bool(0.2):  # the screen is on
        surface[6:-6, 3:-3] = cv2.resize(rng.choice(artwork.backgrounds), (54, 108))
        aspect = 0.47
    quad = canvas.viewpoint.project(
        rotate_points(create_rectangle(-aspect, -1, aspect, 1) * size / 2, rng.sample_angle()) + center
    )
    canvas.add_layer(surface, quad, rng.uniform(0.1, 0.6), corner_ratio)
    return quad


def _add_cable(canvas: Canvas, rng: SceneRandom) -> None:
    angles = np.cumsum(np.repeat(rng.numpy.normal(0, 0.2, 8), 8)) + rng.sample_angle()
    points = np.cumsum(np.c_[np.cos(angles), np.sin(angles)], 0) * rng.uniform(3, 10) + rng.numpy.uniform(0, 640, 2)
    color = (rng.choice([20, 20, 225]),) * 3
    cv2.polylines(canvas.image, [points.astype(np.int32)], False, color, rng.randint(2, 6), cv2.LINE_AA)
