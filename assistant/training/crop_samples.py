"""Labeled and augmented samples of single pieces, for the orientation network and the classifier."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from assistant.simulate.scenes import Scene, sample_scene
from assistant.simulate.scenes.artwork import Artwork
from assistant.simulate.scenes.camera import apply_camera_effects
from assistant.simulate.scenes.canvas import Label, create_rectangle, rotate_points
from assistant.simulate.scenes.rng import SceneRandom
from assistant.training.pool import SamplePool
from assistant.vision.image_io import scale_image
from assistant.vision.recognition.crops import (
    PADDING_COLOR,
    compute_heading,
    compute_up_vector,
    crop_square,
    crop_upright,
    estimate_piece_height,
    get_box_center,
)
from assistant.vision.recognition.detector import Detector, compute_ious, suppress_duplicates, to_box
from assistant.vision.recognition.inference import Network, decode_headings, softmax
from assistant.vision.recognition.types import CLASSES, FACES, NONE, Array, Box, DetectionKind

HARD_SAMPLE_COPY_COUNT = 4  # of a sample that the previous classifier gets wrong
AMBIGUOUS_HALF_FACES = ("4p", "5p", "6p", "8p", "9p", "4s", "6s", "9s", "1m", "2m", "3m", "7m")
MIN_HEIGHTS_PX = {
    DetectionKind.CARD_INDEX: 13,
    DetectionKind.CARD_BACK: 45,
    DetectionKind.TILE_FACE: 19,
    DetectionKind.TILE_BACK: 19,
}


@dataclass(frozen=True)
class Sample:
    """A labeled box in `patch`, which is a scene or a square crop of one."""

    patch: Array
    box: Box
    kind: DetectionKind
    name: str
    visible_fraction: float = 1
    heading: float = 0
    is_heading_known: bool = False
    axes: Array | None = None  # as in `Label`


class SampleSource:
    """An endless source of labeled pieces, and of the detector's false positives as negatives."""

    def __init__(self, artwork: Artwork, rng: SceneRandom, model_directory: Path, is_upright: bool = False) -> None:
        self._artwork, self._rng = artwork, rng
        self._orientation_network, self._previous_classifier = (
            Network(model_directory / f"{name}.onnx") if is_upright else None for name in ("turner", "reader")
        )
        self._detectors = {piece_type: Detector(model_directory / "finder.onnx", piece_type) for piece_type in FACES}
        self._pool = SamplePool(self._generate_samples, 24_000, 4 if is_upright else 5, rng)

    def draw_samples(self, count: int) -> list[Sample]:
        return [_augment_sample(sample, self._rng) for sample in self._pool.draw_samples(count)]

    def _generate_samples(self) -> list[Sample]:
        return self._resample_by_difficulty(
            self._extract_samples(sample_scene(self._artwork, self._rng, photo_probability=0.16, card_probability=0.48))
        )

    def _resample_by_difficulty(self, samples: list[Sample]) -> list[Sample]:
        """Duplicate the samples that the previous classifier gets wrong, and drop some of the easy ones."""
        if not (samples and self._previous_classifier):
            return samples
        crops = [crop_upright(sample.patch, sample.box, sample.heading, sample.kind) for sample in samples]
        probabilities = softmax(self._previous_classifier(crops)[0])
        targets = np.array([encode_class_target(sample) for sample in samples])
        errors = np.abs(probabilities - targets).sum(1) / 2
        copies = 0.6 + (HARD_SAMPLE_COPY_COUNT - 0.6) * np.interp(errors, (0.02, 0.4), (0, 1)) * targets.max(1) ** 3
        counts = (copies + self._rng.numpy.random(len(copies))).astype(int)
        return [sample for sample, count in zip(samples, counts, strict=True) for _ in range(count)]

    def _extract_samples(self, scene: Scene) -> list[Sample]:
        rng, samples = self._rng, []
        scene = replace(scene, labels=[label for label in scene.labels if label.kind is not DetectionKind.CARD_FACE])
        for label in scene.labels:
            keep_probability = 1 if label.visible_fraction > 0.6 else 0.5 if label.visible_fraction > 0.3 else 0
            sample = Sample(scene.image, label.box, label.kind, label.name, label.visible_fraction, axes=label.axes)
            if label.kind is DetectionKind.CARD_BACK:
                sample = replace(sample, visible_fraction=min(1, label.visible_fraction * 2.2))
            heading = compute_heading(label.up) if label.is_heading_known else 0
            is_large_enough = estimate_piece_height(label.box, heading, label.kind) >= 0.85 * MIN_HEIGHTS_PX[label.kind]
            if is_large_enough and rng.sample_bool(keep_probability * (0.3 if label.kind.is_back else 1)):
                samples.append(replace(sample, heading=heading, is_heading_known=label.is_heading_known))
        samples = rng.sample(samples, min(len(samples), 26 if scene.piece_type == "cards" else 24)) + (
            self._extract_negatives(scene) if scene.is_complete else []
        )
        unoriented_indices = [index for index, sample in enumerate(samples) if not sample.is_heading_known]
        if self._orientation_network and unoriented_indices:
            logits = self._orientation_network(
                [crop_square(scene.image, samples[index].box) for index in unoriented_indices]
            )[1]
            for index, heading in zip(unoriented_indices, decode_headings(logits), strict=True):
                samples[index] = replace(samples[index], heading=heading)
        return [_crop_to_patch(sample) for sample in samples]

    def _extract_negatives(self, scene: Scene) -> list[Sample]:
        rng = self._rng
        is_photo = not all(label.is_heading_known for label in scene.labels)
        detections = (
            self._detectors[scene.piece_type](scene.image, rng.log_uniform(0.25, 0.8), 0.04)
            if rng.sample_bool(0.5)
            else []
        )
        detections = [detection for detection in detections if detection.kind is not DetectionKind.CARD_FACE]
        candidates = [
            (detection.box, detection.is_back)
            for detection in suppress_duplicates(detections, scene.piece_type)[:40]
            if not (is_photo and detection.is_back)
        ]
        if scene.labels:  # a pip beside an index, the seam between two tiles, or a part of either
            label, (size, offset) = rng.choice(scene.labels), rng.choice([(1, 1.0), (0.5, 0.2), (0.5, 0.2), (2, 0.4)])
            center = get_box_center(label.box) + rotate_points(
                label.up * offset * rng.uniform(0.5, 1.5), rng.uniform(0, math.tau)
            )
            half_size = np.subtract(label.box[2:], label.box[:2]) * size / 2
            candidates.insert(0, (to_box(np.r_[center - half_size, center + half_size]), label.kind.is_back))
        samples, max_iou = [], 0.34 if scene.piece_type == "cards" else 0.42
        for box, is_back in candidates:
            kind = DetectionKind.from_piece_type(scene.piece_type, is_back)
            true_boxes = [label.box for label in scene.labels if label.kind is kind or scene.piece_type == "tiles"]
            if compute_ious(np.array(box), np.array(true_boxes)).max(initial=0) < max_iou and min(box[2:]) > 8:
                samples.append(Sample(scene.image, box, kind, NONE))
        ambiguous_tiles = [
            label for label in scene.labels if label.name in AMBIGUOUS_HALF_FACES and label.visible_fraction > 0.85
        ]
        return samples[:4] + [
            _create_half_tile_negative(scene.image, tile, rng)
            for tile in ambiguous_tiles
            if rng.sample_bool(0.45 if tile.name == "4p" else 0.15)
        ]


def _create_half_tile_negative(image: Array, tile: Label, rng: SceneRandom) -> Sample:
    """Return a negative: half of `tile` (half a 4p is not a 2p), or a box that straddles it and its neighbor."""
    quad = np.roll(tile.quad, rng.randrange(4), 0)
    step = (quad[1] - quad[0]) / 2
    half_quad = quad + np.array([0, -1, -1, 0] if rng.sample_bool(0.65) else [1] * 4)[:, None] * step
    return Sample(
        image,
        to_box(np.r_[half_quad.min(0), half_quad.max(0)]),
        tile.kind,
        NONE,
        heading=rng.choice([compute_heading(tile.up), compute_heading(quad[0] - quad[3])]),
        is_heading_known=True,
    )


def _crop_to_patch(sample: Sample) -> Sample:
    """Replace the scene in `sample` by a small crop around its box, so that the scene can be freed."""
    side = round(2 * max(sample.box[2] - sample.box[0], sample.box[3] - sample.box[1], 8))
    origin = np.round(get_box_center(sample.box) - side / 2)
    patch = cv2.warpAffine(
        sample.patch, np.c_[np.eye(2), -origin], (side, side), flags=cv2.INTER_NEAREST, borderValue=PADDING_COLOR
    )
    return _scale_sample(replace(sample, patch=patch, box=to_box(sample.box - np.tile(origin, 2))), min(1, 128 / side))


def _scale_sample(sample: Sample, scale: float) -> Sample:
    patch = scale_image(sample.patch, scale)
    return replace(sample, patch=patch, box=to_box(np.multiply(sample.box, len(patch) / len(sample.patch))))


def _foreshorten_sample(sample: Sample, rng: SceneRandom) -> Sample:
    height, width = sample.patch.shape[:2]
    squeeze = rng.uniform(0.62, 1)
    size = rng.choice([(width, round(height * squeeze)), (round(width * squeeze), height)])
    scale: Array = np.divide(size, (width, height))
    box, heading = to_box(np.tile(scale, 2) * sample.box), compute_heading(scale * compute_up_vector(sample.heading))
    axes = None if sample.axes is None else sample.axes * scale[:, None]
    return replace(sample, patch=cv2.resize(sample.patch, size), box=box, heading=heading, axes=axes)


def _occlude_sample(sample: Sample, rng: SceneRandom) -> Sample:
    """Occlude one end of the tile with a finger or another tile, and shrink the box toward the visible part."""
    height, visible_fraction = estimate_piece_height(sample.box, sample.heading, sample.kind), rng.uniform(0.45, 0.7)
    angle, center = sample.heading + rng.choice([0, math.pi]), get_box_center(sample.box)
    occluder = rotate_points(
        create_rectangle(-rng.uniform(0.4, 1), visible_fraction - 0.5, rng.uniform(0.4, 1), 1),
        angle + rng.gauss(0, 0.1),
    )
    face_color = np.percentile(sample.patch[::4, ::4], 90, axis=(0, 1))
    skin_color = face_color * rng.uniform(0.55, 1) * (rng.uniform(0.55, 0.8), rng.uniform(0.74, 0.86), 1)
    color = rng.choice([skin_color, skin_color, face_color * 0.85, np.array(rng.sample_color())])
    patch = cv2.fillConvexPoly(sample.patch.copy(), (occluder * height + center).astype(np.int32), color.tolist())
    visible_quad = (
        rotate_points(create_rectangle(-0.37, -0.5, 0.37, rng.uniform(visible_fraction - 0.5, 0.5)), angle) * height
        + center
    )
    return replace(
        sample,
        patch=patch,
        box=to_box(np.r_[visible_quad.min(0), visible_quad.max(0)]),
        visible_fraction=visible_fraction * sample.visible_fraction,
    )


def _augment_sample(sample: Sample, rng: SceneRandom) -> Sample:
    """Apply random occlusion, foreshortening, downscaling and camera effects, and add detector-like box noise."""
    if (
        sample.kind is DetectionKind.TILE_FACE
        and sample.name != NONE
        and rng.sample_bool(0.2 if sample.name in AMBIGUOUS_HALF_FACES else 0.06)
    ):
        sample = _occlude_sample(sample, rng)
    if rng.sample_bool(0.3):
        sample = _foreshorten_sample(sample, rng)
    height, min_height = estimate_piece_height(sample.box, sample.heading, sample.kind), MIN_HEIGHTS_PX[sample.kind]
    if height > 1.3 * min_height and rng.sample_bool(0.5):
        sample = _scale_sample(sample, rng.log_uniform(1.1 * min_height / height, min(1, 2.6 * min_height / height)))
        height = estimate_piece_height(sample.box, sample.heading, sample.kind)
    max_blur_px = float(np.clip(0.35 + 0.45 * height / min(min_height, 24), 0.6, 2))
    box = sample.box + rng.numpy.normal(0, rng.choice([0.025, 0.04, 0.06, 0.08]) * height, 4)
    return replace(sample, patch=apply_camera_effects(sample.patch, rng, max_blur_px), box=to_box(box))


def encode_class_target(sample: Sample) -> Array:
    """Return class probabilities. Occlusion moves weight to "none", so that a half-covered piece is never confident."""
    weight = np.interp(sample.visible_fraction, (0.3, 0.55, 0.75), (0.1, 0.45, 1))
    target = np.zeros(len(CLASSES), np.float32)
    target[CLASSES.index(sample.name)] = weight
    target[CLASSES.index(NONE)] += 1 - weight
    return target
