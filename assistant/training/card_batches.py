"""Batches for the card classifier: whole cards, cropped by a loose box or by a noisy outline."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from assistant.simulate.scenes import SCENE_SIZE_PX, Scene, generate_scene
from assistant.simulate.scenes.artwork import Artwork
from assistant.simulate.scenes.camera import apply_camera_effects
from assistant.simulate.scenes.canvas import create_rectangle, rotate_points
from assistant.simulate.scenes.rng import SceneRandom
from assistant.training.pool import Batch, SamplePool
from assistant.vision.recognition.crops import crop_card, crop_rotated, get_square_quad
from assistant.vision.recognition.detector import Detector, compute_ious, suppress_duplicates, to_box
from assistant.vision.recognition.geometry import UNIT_QUAD, compute_half_axes, encode_outline
from assistant.vision.recognition.types import CARD_CLASSES, NONE, Array, DetectionKind

PATCH_MARGIN = 1.5  # patch side / longer side of the bounding box
MAX_PATCH_SIZE_PX = 176
MIN_BOX_SIZE_PX = 36
MIN_VISIBLE_FRACTION = 0.4


@dataclass(frozen=True)
class _Sample:
    patch: Array
    quad: Array  # in patch pixels, clockwise from the card's top left
    name: str
    visible_fraction: float


def generate_card_batches(
    artwork: Artwork, rng: SceneRandom, batch_size: int, model_directory: Path
) -> Iterator[Batch]:
    """Yield crops, class indices, and for each crop its encoded outline followed by its visible fraction."""
    detector = Detector(model_directory / "finder.onnx", "cards")

    def generate_samples() -> list[_Sample]:
        return _extract_samples(
            generate_scene(artwork, "cards" if rng.sample_bool(0.98) else "tiles", rng), detector, rng
        )

    pool = SamplePool(generate_samples, capacity=12_000, reuse_count=6, rng=rng)
    while True:
        rows = [_augment_sample(sample, rng) for sample in pool.draw_samples(batch_size)]
        yield tuple(map(np.stack, zip(*rows, strict=True)))


def _get_box(quad: Array) -> Array:
    return np.r_[quad.min(0), quad.max(0)]


def _extract_samples(scene: Scene, detector: Detector, rng: SceneRandom) -> list[_Sample]:
    cards = [label for label in scene.labels if label.kind in (DetectionKind.CARD_FACE, DetectionKind.CARD_BACK)]
    targets = [
        (card.quad, card.name, card.visible_fraction)
        for card in cards
        if card.name
        and card.visible_fraction >= MIN_VISIBLE_FRACTION
        and rng.sample_bool(0.5 if card.kind.is_back else 1)
    ]
    size = rng.log_uniform(40, 300)
    negatives = [
        create_rectangle(0, 0, size, size * rng.uniform(0.6, 1.5)) + rng.numpy.uniform(0, SCENE_SIZE_PX - size, 2)
    ]
    negatives += rng.sample(scene.distractor_quads, min(2, len(scene.distractor_quads)))
    if rng.sample_bool(0.35):
        detections = suppress_duplicates(detector(scene.image, rng.log_uniform(0.25, 0.6), 0.03), "cards")
        negatives += [
            create_rectangle(*detection.box)
            for detection in detections
            if detection.kind is not DetectionKind.CARD_INDEX
        ]
    card_boxes = np.array([card.box for card in cards if card.visible_fraction > 0.15])
    targets += [
        (quad, NONE, 0)
        for quad in negatives
        if compute_ious(_get_box(quad), card_boxes).max(initial=0) < 0.25 and 0 < quad.mean() < SCENE_SIZE_PX
    ][:6]
    samples = []
    for quad, name, visible_fraction in targets:
        box = _get_box(quad)
        span, center = PATCH_MARGIN * max(8, *(box[2:] - box[:2])), (box[:2] + box[2:]) / 2
        side = min(MAX_PATCH_SIZE_PX, round(span))
        patch = crop_rotated(scene.image, center, 0, span, side, side)
        samples.append(_Sample(patch, (quad - center) * side / span + side / 2, name, visible_fraction))
    return samples


def _augment_sample(sample: _Sample, rng: SceneRandom) -> tuple[Array, Array, Array]:
    side = min(len(sample.patch), round(PATCH_MARGIN * rng.log_uniform(MIN_BOX_SIZE_PX, 170)))
    quad = sample.quad * side / len(sample.patch)
    patch = apply_camera_effects(
        cv2.resize(sample.patch, (side, side), interpolation=cv2.INTER_AREA), rng, 0.45 + side / 130
    )
    if rng.sample_bool(0.4):  # the first pass, on the detector's box
        box = _get_box(quad) + rng.numpy.normal(0, rng.choice([0.015, 0.03, 0.05]) * side / PATCH_MARGIN, 4)
        crop_quad = np.roll(get_square_quad(to_box(box)), rng.randrange(4), 0)
    else:  # the second pass, on the outline from the first
        noise = rng.choice([0.02, 0.04, 0.08])
        distortion = rotate_points(np.eye(2) + rng.numpy.normal(0, noise, (2, 2)), np.pi * rng.randrange(2))
        corners = UNIT_QUAD @ distortion + rng.numpy.normal(0, noise, 2)
        crop_quad = quad.mean(0) + corners @ compute_half_axes(quad).T
    relative_quad = np.linalg.solve(compute_half_axes(crop_quad), (quad - crop_quad.mean(0)).T).T
    pose = np.r_[encode_outline(relative_quad), sample.visible_fraction].astype(np.float32)
    return crop_card(patch, crop_quad), np.array(CARD_CLASSES.index(sample.name)), pose
