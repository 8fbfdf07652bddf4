"""Labeled synthetic images of a table, for training and dataset export."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from assistant.dataset.yolo_export import LabeledImage
from assistant.simulate.scenes.artwork import Artwork
from assistant.simulate.scenes.camera import apply_camera_effects, apply_lighting
from assistant.simulate.scenes.canvas import Canvas, Label, Viewpoint, create_rectangle
from assistant.simulate.scenes.distractors import add_fingers, add_hand, add_objects, add_text
from assistant.simulate.scenes.mats import add_mat
from assistant.simulate.scenes.placement import place_cards, place_tiles
from assistant.simulate.scenes.print_effects import darken_inks, recolor_red
from assistant.simulate.scenes.rng import SceneRandom
from assistant.simulate.scenes.surfaces import generate_surface
from assistant.vision.recognition.types import BACK, NONE, TILES, Array, DetectionKind, PieceType

SCENE_SIZE_PX = 640
# The detector is not trained to find a piece with a smaller visible fraction.
MIN_VISIBLE_FRACTIONS = {
    DetectionKind.CARD_INDEX: 0.65,
    DetectionKind.CARD_BACK: 0.3,
    DetectionKind.TILE_FACE: 0.55,
    DetectionKind.TILE_BACK: 0.55,
    DetectionKind.CARD_FACE: 0.45,
}


@dataclass(frozen=True)
class Scene:
    """An illuminated table, before camera effects are applied."""

    image: Array
    labels: list[Label]
    piece_type: PieceType
    is_complete: bool = True
    distractor_quads: tuple[Array, ...] = ()

    @property
    def detectable_labels(self) -> list[Label]:
        return [label for label in self.labels if label.visible_fraction >= MIN_VISIBLE_FRACTIONS[label.kind]]


def generate_scene(artwork: Artwork, piece_type: PieceType, rng: SceneRandom) -> Scene:
    tilt = rng.uniform(0, 1.25 if piece_type == "cards" else 1.3) * rng.choice([0.25, 0.6, 1, 1])
    stretch = rng.log_uniform(0.8, 1.25) if rng.sample_bool(0.25) else 1
    rectification = math.cos(tilt) ** -rng.uniform(0.6, 1) if rng.sample_bool(0.25) else 1
    roll, distance = rng.sample_angle() * rng.sample_bool(0.4), rng.uniform(900, 2500)
    viewpoint = Viewpoint((SCENE_SIZE_PX / 2, SCENE_SIZE_PX / 2), tilt, roll, distance, stretch, rectification)
    canvas = Canvas(generate_surface(artwork.backgrounds, SCENE_SIZE_PX, rng), viewpoint)
    for _ in range(rng.choice([0, 0, 1, 3])):
        add_text(canvas, artwork, rng)
    distractor_quads = add_mat(canvas, artwork, rng) if rng.sample_bool(0.35) else []
    if rng.sample_bool(0.97):
        (place_cards if piece_type == "cards" else place_tiles)(canvas, artwork, rng)
    add_objects(canvas, rng)
    if rng.sample_bool(0.12):
        add_hand(canvas, rng)
    if rng.sample_bool(0.25):
        add_fingers(canvas, rng)
    return Scene(
        apply_lighting(canvas.image, rng), canvas.compute_visible_labels(), piece_type, True, tuple(distractor_quads)
    )


def sample_scene(artwork: Artwork, rng: SceneRandom, photo_probability: float, card_probability: float) -> Scene:
    if artwork.photos and rng.sample_bool(photo_probability):
        return generate_photo_scene(artwork, rng)
    return generate_scene(artwork, "cards" if rng.sample_bool(card_probability) else "tiles", rng)


def generate_labeled_images(artwork: Artwork, piece_type: PieceType, count: int, seed: int) -> Iterator[LabeledImage]:
    """Yield `count` scenes with camera effects, and with a label for each index, tile and back."""
    rng = SceneRandom(seed)
    for _ in range(count):
        scene = generate_scene(artwork, piece_type, rng)
        labels = [
            label
            for label in scene.detectable_labels
            if label.name != NONE and label.kind is not DetectionKind.CARD_FACE
        ]
        pieces = [(BACK if label.kind.is_back else label.name, label.box) for label in labels]
        yield LabeledImage(apply_camera_effects(scene.image, rng), pieces)


def generate_photo_scene(artwork: Artwork, rng: SceneRandom) -> Scene:
    """Return a crop of a real photo of tiles. Real red fives are scarce, so some plain fives are recolored."""
    photo = rng.choice(rng.choices(artwork.photos, [len(photos) ** 0.5 for photos in artwork.photos])[0])
    tile_size_px = float(np.median((photo.boxes[:, 2:] - photo.boxes[:, :2]).max(1)))
    scale = float(np.clip(rng.log_uniform(40, 130) / tile_size_px, 0.55, 1.8))
    shift = rng.numpy.uniform(200, 440, 2) - photo.boxes[rng.randrange(len(photo.boxes)), :2] * scale
    warp = np.array([[scale, 0, shift[0]], [0, scale, shift[1]]])
    image = cv2.warpAffine(photo.image, warp, (SCENE_SIZE_PX, SCENE_SIZE_PX), borderValue=rng.sample_color())
    if rng.sample_bool(0.35):
        image = darken_inks(image, rng.uniform(0, 0.4))
    labels = []
    for name, box in zip(photo.names, photo.boxes, strict=True):
        quad = (create_rectangle(*box) * scale + shift).astype(np.float32)
        (x1, y1), _, (x2, y2), _ = quad.clip(0, SCENE_SIZE_PX).astype(int)
        visible_fraction = (x2 - x1) * (y2 - y1) / max(1.0, float(np.prod(quad[2] - quad[0])))
        if visible_fraction < 0.1:
            continue
        if (
            name in ("5m", "5p", "5s")
            and photo.is_complete
            and _is_tightly_cropped(image[y1:y2, x1:x2])
            and rng.sample_bool(0.4)
        ):
            image[y1:y2, x1:x2], name = recolor_red(image[y1:y2, x1:x2], rng), "0" + name[1]
        kind, name = (
            (DetectionKind.TILE_BACK, "tile back")
            if name == "back"
            else (DetectionKind.TILE_FACE, name if name in TILES else NONE)
        )
        labels.append(Label(kind, name, quad, visible_fraction=visible_fraction, is_heading_known=False))
    return Scene(image, labels, "tiles", photo.is_complete)


def _is_tightly_cropped(face: Array) -> bool:
    """Return True if the crop `face` contains no background, which recoloring would also change."""
    border_brightness = np.concatenate([face[0], face[-1], face[:, 0], face[:, -1]]).min(1)
    return bool(np.percentile(border_brightness, 20) > 0.65 * np.percentile(face.min(2), 85))
