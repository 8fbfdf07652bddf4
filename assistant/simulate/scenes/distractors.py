"""Objects that are not pieces: chips, cups, dice, counting sticks, printed text and hands."""

import math

import cv2
import numpy as np

from assistant.simulate.scenes.artwork import Artwork
from assistant.simulate.scenes.canvas import Canvas, create_rectangle, rotate_points
from assistant.simulate.scenes.print_effects import stamp_mask
from assistant.simulate.scenes.rng import SceneRandom
from assistant.vision.recognition.types import Array

UNIT_CIRCLE = np.array([(math.cos(angle), math.sin(angle)) for angle in np.linspace(0, math.tau, 24, endpoint=False)])
WHITE = (235, 235, 235)
# Arm, thumb and fingers: the angle of each, and its length and width in finger widths.
LIMBS = ((math.pi, 14, 3.4), (-1.0, 4, 1.1), (-0.36, 5.4, 1), (-0.12, 5.8, 1), (0.12, 5.4, 1), (0.36, 4.6, 0.9))


def add_objects(canvas: Canvas, rng: SceneRandom) -> None:
    for _ in range(rng.choice([0, 0, 1, 3, 6])):
        draw_object = rng.choice([_draw_chips, _draw_chips, _draw_chips, _draw_die, _draw_counting_stick, _draw_cup])
        draw_object(canvas, rng.numpy.uniform(-320, 320, 2), rng.log_uniform(12, 55), rng)


def _draw_chips(canvas: Canvas, center: Array, radius: float, rng: SceneRandom) -> None:
    color = rng.choice([WHITE, WHITE, (40, 40, 200), rng.sample_color()])
    stripe_color = rng.choice([rng.sample_color(), (200, 200, 200)]) if color == WHITE else WHITE
    project = canvas.viewpoint.project
    for _ in range(rng.choice([1, 1, 2, 4])):
        center = center + rng.numpy.normal(0, 0.5 * radius, 2)
        canvas.fill_hull(project(UNIT_CIRCLE * radius * 1.04 + center), np.multiply(color, 0.6))
        canvas.fill_hull(project(UNIT_CIRCLE * radius + center), color)
        for start in range(0, 24, rng.choice([3, 4, 4, 24])):
            arc = UNIT_CIRCLE[start : start + 2]
            canvas.fill_hull(project(np.vstack([arc, arc * 0.75]) * radius + center), stripe_color)
        if rng.sample_bool(0.5):
            canvas.fill_hull(project(UNIT_CIRCLE * radius * 0.6 + center), stripe_color)
            canvas.fill_hull(project(UNIT_CIRCLE * radius * 0.54 + center), color)


def _draw_cup(canvas: Canvas, center: Array, radius: float, rng: SceneRandom) -> None:
    cup_color, radius = rng.choice([WHITE, rng.sample_color()]), radius * rng.uniform(1, 2)
    top = np.c_[UNIT_CIRCLE * radius + center, np.full(len(UNIT_CIRCLE), 2 * radius)]
    canvas.fill_hull(canvas.viewpoint.project(np.vstack([top, top * (1, 1, 0)])), np.multiply(cup_color, 0.7))
    for radius_ratio, color in ((1, cup_color), (0.9, np.multiply(cup_color, 0.65)), (0.75, rng.sample_color(10, 170))):
        canvas.fill_hull(canvas.viewpoint.project(top.mean(0) + (top - top.mean(0)) * radius_ratio), color)


def _draw_die(canvas: Canvas, center: Array, radius: float, rng: SceneRandom) -> None:
    angle, ink = rng.uniform(0, 2), (20, 20, rng.choice([20, 20, 200]))
    canvas.fill_hull(
        canvas.viewpoint.project(rotate_points(create_rectangle(-1, -1, 1, 1), angle) * radius * 0.5 + center), WHITE
    )
    pairs = [(1, 1), (1, -1), (1, 0)][: rng.randint(0, 3)]
    pips = pairs + [(-x, -y) for x, y in pairs] + [(0, 0)] * (not pairs or (len(pairs) < 3 and rng.sample_bool(0.5)))
    for pip in pips:
        canvas.fill_hull(
            canvas.viewpoint.project((UNIT_CIRCLE * 0.09 + rotate_points(pip, angle) * 0.27) * radius + center), ink
        )


def _draw_counting_stick(canvas: Canvas, center: Array, radius: float, rng: SceneRandom) -> None:
    angle, half_width = rng.sample_angle(), rng.uniform(0.18, 0.3)
    canvas.fill_hull(
        canvas.viewpoint.project(
            rotate_points(create_rectangle(-2, -half_width, 2, half_width), angle) * radius + center
        ),
        WHITE,
    )
    for index in range(-(dots_per_side := rng.randint(0, 2)), dots_per_side + 1):
        pip = (UNIT_CIRCLE * 0.08 + rotate_points((index * 0.3, 0), angle)) * radius
        canvas.fill_hull(canvas.viewpoint.project(pip + center), (30, 30, 190))


def add_text(canvas: Canvas, artwork: Artwork, rng: SceneRandom) -> None:
    """Draw random text, either on the cloth or on a paper label."""
    fonts = artwork.letters + artwork.kanji * 2 + artwork.other_glyphs * 6
    if not fonts:
        return
    glyphs, size = list(rng.choice(fonts).values()), rng.log_uniform(10, 60)
    ink = rng.choice([(20, 20, 20), WHITE, rng.sample_color()])
    x, y = rng.numpy.uniform(0, len(canvas.image), 2)
    row_count, column_count = rng.randint(1, 3), rng.randint(1, 8)
    if rng.sample_bool(0.6):  # on a label, a box or a book's spine
        size, column_count = rng.log_uniform(5, 30), rng.randint(3, 12)
        margin_x, margin_y = size * rng.uniform(0.6, 3), size * rng.log_uniform(0.6, 7)
        label_quad = create_rectangle(
            x - margin_x,
            y - margin_y,
            x + (column_count - 1) * size * 0.75 + margin_x,
            y + (row_count - 1) * size * 1.3 + margin_y,
        )
        canvas.fill_hull(label_quad, np.add(rng.sample_color(0, 25), rng.uniform(170, 230)))
        ink = rng.choice([(30, 30, 30), rng.sample_color(0, 180)])
    is_rotated = rng.sample_bool(0.4)
    for row, column in np.ndindex(row_count, column_count):
        position, glyph = (x + column * size * 0.75, y + row * size * 1.3), rng.choice(glyphs)
        stamp_mask(
            canvas.image, np.rot90(glyph).copy() if is_rotated else glyph, position, (size * 0.68, size * 0.85), ink
        )


def add_hand(canvas: Canvas, rng: SceneRandom) -> None:
    """Draw a hand, often with a fingertip on a piece."""
    angle, size = rng.uniform(0, math.tau), rng.log_uniform(14, 50)
    palm = rng.numpy.uniform(0, len(canvas.image), 2)
    if canvas.labels and rng.sample_bool(0.6):
        palm = rng.choice(canvas.labels).quad[rng.randrange(4)] - rotate_points((5.6 * size, 0), angle)
    skin_color = _sample_skin_color(rng)
    for angle_offset, length, width in LIMBS:
        _draw_limb(
            canvas, palm, palm + rotate_points((length * size, 0), angle + angle_offset), size * width, skin_color
        )


def add_fingers(canvas: Canvas, rng: SceneRandom) -> None:
    """Draw fingertips that partly occlude some pieces, which can make them resemble other faces."""
    skin_color = _sample_skin_color(rng)
    for label in rng.sample(canvas.labels, min(len(canvas.labels), rng.randint(2, 4))):
        width = float(np.clip(np.hypot(*label.up) * rng.uniform(0.45, 0.8), 12, 55))
        direction = rotate_points((width, 0), rng.uniform(0, math.tau))
        tip = label.quad.mean(0) + direction * rng.uniform(0.2, 0.9)
        _draw_limb(
            canvas, tip + rotate_points(direction, rng.gauss(0, 0.5)) * rng.uniform(2, 4), tip, width, skin_color
        )
        if rng.sample_bool(0.6):
            canvas.fill_hull(UNIT_CIRCLE * width * 0.28 + tip, (skin_color * 0.85 + 45).clip(0, 255))


def _sample_skin_color(rng: SceneRandom) -> Array:
    red = rng.uniform(95, 245)
    return np.array([red * rng.uniform(0.45, 0.78), red * rng.uniform(0.65, 0.84), red])


def _draw_limb(canvas: Canvas, start: Array, end: Array, width: float, skin_color: Array) -> None:
    ends = start.astype(int).tolist(), end.astype(int).tolist()
    for width_ratio, brightness in ((1, 0.7), (0.88, 0.82), (0.7, 0.92), (0.45, 1)):
        cv2.line(canvas.image, *ends, (skin_color * brightness).tolist(), int(width * width_ratio), cv2.LINE_AA)
    cv2.line(canvas.layer_map, *ends, 0, int(width))
