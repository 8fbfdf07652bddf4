"""Placement of cards and tiles on a canvas, in arrangements that occur in play."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from assistant.simulate.faces import CARD_SIZE_PX, render_back
from assistant.simulate.scenes.artwork import Artwork
from assistant.simulate.scenes.canvas import Canvas, create_rectangle, rotate_points
from assistant.simulate.scenes.card_styles import choose_card_style, draw_unknown_card, generate_card_back
from assistant.simulate.scenes.print_effects import tint_image
from assistant.simulate.scenes.rng import SceneRandom
from assistant.simulate.scenes.tile_styles import choose_tile_style
from assistant.vision.recognition.geometry import compute_half_axes
from assistant.vision.recognition.types import CARDS, NONE, TILES, Array, DetectionKind

MAX_TILE_COUNT = 44
# Oversampled: kanji and fives (often confused), 白 (often missed) and 4p (often split). "none" is a flower tile.
WEIGHTED_TILE_NAMES = (
    *TILES,
    *(name for name in TILES if name[1] in "mz" or name[0] in "05"),
    *("5z", "4p") * 3,
    *("2p", "4p", "1m"),
    "6p",
    "9p",
    "4s",
    NONE,
)


def place_cards(canvas: Canvas, artwork: Artwork, rng: SceneRandom) -> None:
    style = choose_card_style(artwork, rng)
    back = generate_card_back(artwork, rng)
    shadow_opacity = rng.uniform(0.05, 0.6)
    height = rng.uniform(70, 190) if rng.sample_bool(0.5) else rng.log_uniform(90, 480)
    width, corner_ratio = height * rng.uniform(0.63, 0.74), rng.uniform(0.02, 0.07)
    white_level = rng.uniform(205, 255)
    face_color = np.array([white_level * rng.uniform(0.86, 1), white_level * rng.uniform(0.96, 1), white_level])
    blur_sigma = rng.choice([0, 0, 0, 1.2, 2])
    outline = create_rectangle(-width / 2, -height / 2, width / 2, height / 2)
    for _ in range(rng.randint(3, 4 + int(800 / height))):
        center, angle = rng.numpy.uniform(-300, 300, 2), rng.sample_angle()
        face_down_probability = 0.85 if rng.sample_bool(0.14) else 0.05
        for card_index, (offset, rotation) in enumerate(_arrange_cards(width, height, rng)):
            quad = canvas.viewpoint.project(
                rotate_points(outline, angle + rotation) + rotate_points(offset, angle) + center
            )
            if not canvas.can_draw(quad):
                continue
            axes = np.c_[compute_half_axes(quad) / CARD_SIZE_PX, (0, 0)]
            if rng.sample_bool(face_down_probability + 0.15 * (card_index == 0)):
                canvas.add_layer(tint_image(back, face_color), quad, shadow_opacity, corner_ratio)
                canvas.add_label(DetectionKind.CARD_BACK, "card back", quad, axes)
                continue
            name = NONE if rng.sample_bool(0.05) else rng.choice(CARDS)
            face = draw_unknown_card(artwork, rng) if name == NONE else style(name)
            image = cv2.GaussianBlur(face.image, (7, 7), blur_sigma) if blur_sigma else face.image
            canvas.add_layer(tint_image(image, face_color * rng.uniform(0.93, 1)), quad, shadow_opacity, corner_ratio)
            canvas.add_label(DetectionKind.CARD_FACE, name if face.is_consistent else "", quad)
            warp = cv2.getPerspectiveTransform(create_rectangle(0, 0, *CARD_SIZE_PX), quad)
            for index in face.indices:
                canvas.add_label(DetectionKind.CARD_INDEX, name, cv2.perspectiveTransform(index[None], warp)[0], axes)


def _arrange_cards(width: float, height: float, rng: SceneRandom) -> list[tuple[Array, float]]:
    """Return the offset and rotation of each card in one fan, row, column or pile."""
    count = rng.choice([1, 1, 2, 3, 4, 5])
    if rng.sample_bool(0.22):
        angle_step, radius = rng.uniform(0.09, 0.3), rng.uniform(0.4, 0.9) * height
        return [
            (rotate_points((0, -radius), card * angle_step), card * angle_step)
            for card in range(count + rng.choice([0, 2, 4]))
        ]
    if rng.sample_bool(0.15):
        return [(rng.numpy.normal(0, 0.4 * width, 2), rng.uniform(0, math.tau)) for _ in range(count)]
    overlapping, separated = (rng.uniform(0.17, 0.6), rng.uniform(-0.1, 0.1)), (rng.uniform(1.02, 1.3), 0)
    stride = np.array(rng.choice([overlapping, separated, (rng.uniform(0, 0.3), rng.uniform(0.3, 0.6))])) * width
    return [(stride * card, rng.gauss(0, 0.06)) for card in range(count)]


@dataclass(frozen=True)
class _Tile:
    center: Array
    axes: Array  # rows: the face's right, down and normal directions


def place_tiles(canvas: Canvas, artwork: Artwork, rng: SceneRandom) -> None:
    style = choose_tile_style(artwork, rng)
    height = rng.uniform(34, 64) if rng.sample_bool(0.45) else rng.log_uniform(32, 190)
    size = height * np.array([rng.uniform(0.7, 0.8), 1, rng.uniform(0.48, 0.7)])
    white_level = rng.uniform(190, 255)
    body_color = np.array(
        [white_level * rng.uniform(0.76, 1.08), white_level * rng.uniform(0.92, 1), white_level]
    ).clip(0, 255)
    back = _generate_tile_back(rng)
    back_color = back.mean(axis=(0, 1))
    shadow_opacity, seam_depth, corner_ratio = rng.uniform(0.1, 0.65), rng.uniform(0.12, 0.45), rng.uniform(0.05, 0.15)
    side_brightness = rng.uniform(0.7, 1.1)
    seam_opacity = rng.choice([1, 1, 0.3])  # in diffuse light, the seams in a row are barely visible
    light_direction = np.array([rng.uniform(-0.25, 0.25), rng.uniform(-0.2, 0.3), rng.uniform(0.05, 0.3)])
    tiles = _arrange_tiles(size, canvas.viewpoint.tilt, rng)
    _draw_shadows(canvas, tiles, size, shadow_opacity)
    for tile in sorted(tiles, key=lambda tile: -math.dist(tile.center, canvas.viewpoint.camera_position)):
        corners = tile.center + (_CUBE * size) @ tile.axes
        pixels = canvas.viewpoint.project(corners)
        if not canvas.can_draw(pixels):
            continue
        seam = canvas.viewpoint.project(corners[4:] + (corners[:4] - corners[4:]) * seam_depth)
        view_direction = (canvas.viewpoint.camera_position - tile.center) / math.dist(
            tile.center, canvas.viewpoint.camera_position
        )
        view_cosine = float(tile.axes[2] @ view_direction)
        for side, normal in enumerate((-tile.axes[1], tile.axes[0], tile.axes[1], -tile.axes[0])):
            if normal @ view_direction > 0:
                brightness = min(1, side_brightness + normal @ light_direction) * rng.uniform(0.96, 1)
                vertex_indices = [side, (side + 1) % 4]
                side_quad = np.stack([pixels[:4][vertex_indices], pixels[4:][vertex_indices]])
                canvas.fill_hull(side_quad, body_color * brightness * (1 - shadow_opacity / 2))
                for edge, color in ((side_quad[0], body_color), (side_quad[1], back_color)):
                    band = np.stack([edge, seam[vertex_indices]])
                    canvas.fill_hull(band + (band.mean(1, keepdims=True) - band) * 0.07, color * brightness)
        brightness = min(1, 0.85 + tile.axes[2] @ light_direction * np.sign(view_cosine)) * rng.uniform(0.94, 1)
        axes = (canvas.viewpoint.project(tile.center + tile.axes) - canvas.viewpoint.project(tile.center)).T
        if view_cosine > 0.05:
            name = rng.choice(WEIGHTED_TILE_NAMES)
            canvas.add_layer(
                _add_gloss(tint_image(style(name), body_color * brightness), rng),
                pixels[:4],
                shadow_opacity * seam_opacity,
                corner_ratio,
            )
            if view_cosine > 0.3:
                canvas.add_label(DetectionKind.TILE_FACE, name, pixels[:4], axes)
        elif view_cosine < -0.05:
            quad = pixels[[5, 4, 7, 6]]
            canvas.add_layer(
                _add_gloss(cv2.convertScaleAbs(back, alpha=brightness), rng), quad, shadow_opacity, corner_ratio
            )
            if view_cosine < -0.3:
                canvas.add_label(DetectionKind.TILE_BACK, "tile back", quad, axes * (-1, 1, -1))


# The four corners of the face, then those of the back.
_CUBE = np.array([(x, y, z) for z in (0.5, -0.5) for x, y in create_rectangle(-0.5, -0.5, 0.5, 0.5)])


def _arrange_tiles(size: Array, tilt: float, rng: SceneRandom) -> list[_Tile]:
    """Return tiles in rows and blocks that do not intersect."""
    width, height, thickness = size
    tiles: list[_Tile] = []
    is_scattered = rng.sample_bool(0.4)
    for _ in range(rng.randint(4, 8 + int(400 / height)) * (3 if is_scattered else 1)):
        standing_probability = 0.45 if tilt > 0.7 else 0.2
        pose = rng.choices(
            ["up", "down", "standing"],
            [0.8, 0.45 if is_scattered else 0.15, standing_probability / (1 - standing_probability)],
        )[0]
        center, angle = rng.numpy.uniform(-280, 280, 2), rng.sample_angle()
        if pose == "standing" and rng.sample_bool(0.7):
            angle = rng.gauss(0, 0.25)
        column_count = rng.choice([1, 1, 1, 2] if is_scattered else [1, 1, 2, 3, 5, 6, 9, 13])
        row_count = 1 if pose == "standing" or is_scattered else rng.choice([1, 1, 1, 2, 3])
        gap = rng.choice([1.0, 1.0, 1.01, 1.04, 1.2])
        occupied_positions = np.array([tile.center[:2] for tile in tiles]).reshape(-1, 2)
        for row, column in np.ndindex(row_count, column_count):
            offset = ((column - column_count / 2) * width * gap, row * height * gap + rng.gauss(0, 0.02 * height))
            position = rotate_points(offset, angle) + center
            if np.abs(position).max() > 420 or (np.hypot(*(occupied_positions - position).T) < 1.2 * height).any():
                continue
            rotation = angle + rng.gauss(0, 0.025)
            right = np.array([*rotate_points((1, 0), rotation), 0])
            forward = np.array([*rotate_points((0, 1), rotation), 0])
            up = np.array([0, 0, 1])
            if pose == "standing":
                axes = np.array([right, -up, forward])
            else:
                axes = np.array(
                    [-right, forward, -up] if pose == "down" or rng.sample_bool(0.05) else [right, forward, up]
                )
            if rng.sample_bool(0.35):
                axes[:2] *= -1
            tiles.append(_Tile(np.array([*position, (height if pose == "standing" else thickness) / 2]), axes))
    return tiles[:MAX_TILE_COUNT]


def _generate_tile_back(rng: SceneRandom) -> Array:
    if rng.sample_bool(0.15):
        return render_back("tiles")
    amber = (rng.uniform(10, 100), rng.uniform(130, 205), rng.uniform(205, 250))
    bamboo = (rng.uniform(70, 120), rng.uniform(140, 170), rng.uniform(185, 215))
    others = [
        rng.sample_color(10, 220),
        rng.sample_color(10, 220),
        rng.sample_color(140, 240),
        rng.sample_color(10, 55),
    ]
    color = np.array(rng.choice([amber, amber, bamboo, *others]))
    if color.max() > 60:  # limit paleness: a whitish or cream back is indistinguishable from 白
        max_channel_ratio = 0.52 if color.argmin() == 0 else rng.choice([0.62, 0.78])
        color[color.argmin()] = min(color.min(), color.max() * max_channel_ratio)
    grain = rng.numpy.normal(1, rng.choice([0, 0, 0.04]), (1, 60, 1))
    return np.broadcast_to(color * grain, (80, 60, 3)).clip(0, 255).astype(np.uint8)


def _add_gloss(face: Array, rng: SceneRandom) -> Array:
    """Add a specular highlight and a lighter or darker edge to half of the faces."""
    if rng.sample_bool(0.5):
        return face
    height, width = face.shape[:2]
    highlight = rng.numpy.integers(0, rng.choice([12, 25, 60]), (3, 3), np.uint8)
    face = cv2.add(face, cv2.merge([cv2.resize(highlight, (width, height))] * 3))
    edge_color = (face[height // 2, 3] * rng.uniform(0.75, 1.15)).tolist()
    return cv2.rectangle(face, (0, 0), (width - 1, height - 1), edge_color, rng.randint(1, width // 14))


def _draw_shadows(canvas: Canvas, tiles: list[_Tile], size: Array, shadow_opacity: float) -> None:
    height, width = canvas.layer_map.shape
    transmission: Array = np.full((height // 4, width // 4), 255, np.uint8)
    for tile in tiles:
        footprint = (tile.center + (_CUBE * size * 1.15) @ tile.axes)[:, :2]
        cv2.fillConvexPoly(
            transmission,
            cv2.convexHull((canvas.viewpoint.project(footprint) / 4).astype(np.int32)),
            255 - 150 * shadow_opacity,
        )
    transmission = cv2.resize(cv2.blur(transmission, (5, 5)), (width, height))
    canvas.image = cv2.multiply(canvas.image, cv2.merge([transmission] * 3), scale=1 / 255)
