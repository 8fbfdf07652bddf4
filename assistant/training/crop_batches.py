"""Batches for the orientation network and the classifier: crops of samples, with their targets."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from assistant.simulate.scenes.artwork import Artwork
from assistant.simulate.scenes.canvas import rotate_points
from assistant.simulate.scenes.rng import SceneRandom
from assistant.training.crop_samples import Sample, SampleSource, encode_class_target
from assistant.training.pool import Batch
from assistant.vision.recognition.crops import (
    HEADING_BIN_COUNT,
    crop_square,
    crop_upright,
)
from assistant.vision.recognition.geometry import compute_slant
from assistant.vision.recognition.types import NONE, Array, DetectionKind


def _encode_direction_target(target: Array, sample: Sample) -> Array:
    """Normalize `target`, symmetric under 180° except for an index. Return zeros if the heading is unknown."""
    if sample.kind is not DetectionKind.CARD_INDEX:
        target = target + np.roll(target, len(target) // 2)
    weights: Array = (
        target / target.sum() * (sample.is_heading_known and sample.visible_fraction > 0.6 and sample.name != NONE)
    )
    return weights.astype(np.float32)


def _encode_pose(sample: Sample, quarter_turns: int) -> Array:
    """Return the slant and the image vector of the face's normal, then a weight for each of those four values."""
    if sample.axes is None or sample.name == NONE or sample.visible_fraction < 0.7:
        return np.zeros(8, np.float32)
    axes = rotate_points(sample.axes.T, quarter_turns * math.pi / 2).T
    normal = axes[:, 2] / np.linalg.norm(axes[:, :2], 2)
    has_thickness = sample.kind.piece_type == "tiles"
    return np.r_[compute_slant(axes[:, :2]), normal.clip(-1.5, 1.5), 1, 1, [has_thickness] * 2].astype(np.float32)


def generate_orientation_batches(
    artwork: Artwork, rng: SceneRandom, batch_size: int, model_directory: Path
) -> Iterator[Batch]:
    """Yield square crops, with class, heading and pose targets."""
    samples = SampleSource(artwork, rng, model_directory)
    bins = np.arange(HEADING_BIN_COUNT) * math.tau / HEADING_BIN_COUNT
    while True:
        rows = []
        for sample in samples.draw_samples(batch_size):
            quarter_turns = rng.randrange(4)
            crop = np.rot90(crop_square(sample.patch, sample.box), -quarter_turns)
            headings = np.exp(35 * (np.cos(bins - sample.heading - quarter_turns * math.pi / 2) - 1))
            rows.append(
                (
                    crop,
                    encode_class_target(sample),
                    _encode_direction_target(headings, sample),
                    _encode_pose(sample, quarter_turns),
                )
            )
        yield tuple(map(np.stack, zip(*rows, strict=True)))


def generate_classifier_batches(
    artwork: Artwork, rng: SceneRandom, batch_size: int, model_directory: Path
) -> Iterator[Batch]:
    """Yield upright crops, with class and rotation targets. A few are rotated by a wrong quarter turn."""
    samples = SampleSource(artwork, rng, model_directory, is_upright=True)
    while True:
        rows = []
        for sample in samples.draw_samples(batch_size):
            quarter_turns = rng.choices(
                range(4), (90, 2, 6, 2) if sample.kind is DetectionKind.CARD_INDEX else (46, 4, 46, 4)
            )[0]
            heading = sample.heading + rng.gauss(0, rng.choice([0.08, 0.08, 0.2])) - quarter_turns * math.pi / 2
            crop = crop_upright(sample.patch, sample.box, heading, sample.kind, rng.uniform(0.9, 1.12))
            rows.append((crop, encode_class_target(sample), _encode_direction_target(np.eye(4)[quarter_turns], sample)))
        yield tuple(map(np.stack, zip(*rows, strict=True)))
