"""Few-shot adaptation of the classifier to one deck or tile set. It does not need torch."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from assistant.vision.recognition.crops import UPRIGHT_HEIGHT_PX, UPRIGHT_WIDTH_PX, crop_rotated
from assistant.vision.recognition.inference import Network, softmax
from assistant.vision.recognition.tile_context import WHITE_DRAGON
from assistant.vision.recognition.types import FACES, Array, PieceType, get_class_indices

PATCH_SIZE_PX = 96  # an upright piece at the classifier's scale, with a margin for rotation and translation
TARGET_VIEW_COUNT, MAX_VIEWS_PER_PATCH = 6000, 96
OCCLUDED_VIEW_INTERVAL = 4  # the target of an occluded view is the classifier's unadapted output
MAX_STEP_COUNT, LEARNING_RATE, MOMENTUM = 200, 4.0, 0.9


@dataclass(frozen=True)
class Adaptation:
    """An offset to the classifier's log probabilities that is linear in its embedding of a crop."""

    face_indices: Array  # of the taught faces, in `Classification.probabilities`
    weights: Array  # one row per taught face, and one for "none"

    def adjust_probabilities(self, probabilities: Array, embeddings: Array) -> Array:
        """Redistribute `probabilities` among the taught faces and "none". All other faces keep theirs."""
        columns = [*self.face_indices, -1]
        relative_probabilities = softmax(
            np.log(probabilities[:, columns] + 1e-12) + _normalize_vectors(embeddings) @ self.weights.T
        )
        adjusted = probabilities.copy()
        adjusted[:, columns] = relative_probabilities * probabilities[:, columns].sum(1, keepdims=True)
        return adjusted


def fit_adaptation(
    network: Network, piece_type: PieceType, patches: Array, labels: Array, on_progress: Callable[[float], None]
) -> Adaptation:
    """Fit weights to augmented views of `patches`. A validation split selects the step count, which may be 0."""
    rng = np.random.default_rng(0)
    views_per_patch = int(np.clip(TARGET_VIEW_COUNT // len(patches), 2 * OCCLUDED_VIEW_INTERVAL, MAX_VIEWS_PER_PATCH))
    is_occluded_view, outputs = np.arange(views_per_patch) % OCCLUDED_VIEW_INTERVAL == 0, []
    for patch_count, patch in enumerate(patches, 1):
        logits, _, embeddings = network(
            [_augment_patch(patch, piece_type, rng, is_occluded) for is_occluded in is_occluded_view.tolist()]
        )
        outputs.append((logits[:, get_class_indices(piece_type)], _normalize_vectors(embeddings)))
        on_progress(patch_count / len(patches))
    logits, embeddings = (np.concatenate(part) for part in zip(*outputs, strict=True))
    face_indices, target_indices = np.unique(labels, return_inverse=True)
    logits = logits[:, [*face_indices, -1]]
    one_hot_targets = np.eye(logits.shape[1], dtype=np.float32)[np.repeat(target_indices, views_per_patch)]
    targets = np.where(np.tile(is_occluded_view, len(patches))[:, None], softmax(logits), one_hot_targets)

    # Validate on every second patch of a face. For a face with one patch, validate on half of its views.
    occurrence_indices = np.array([(labels[:index] == label).sum() for index, label in enumerate(labels)])
    is_only_patch = np.bincount(labels)[labels] == 1
    is_validation = np.where(
        is_only_patch[:, None], np.arange(views_per_patch) >= views_per_patch / 2, occurrence_indices[:, None] % 2 == 1
    ).ravel()

    def compute_validation_loss(weights: Array) -> float:
        probabilities = softmax(logits[is_validation] + embeddings[is_validation] @ weights.T)
        return float(-(targets[is_validation] * np.log(probabilities + 1e-6)).sum(1).mean())

    best_step_count = int(
        np.argmin(
            [
                *map(
                    compute_validation_loss,
                    _iter_gradient_descent(logits[~is_validation], embeddings[~is_validation], targets[~is_validation]),
                )
            ]
        )
    )
    weights = next(itertools.islice(_iter_gradient_descent(logits, embeddings, targets), best_step_count, None))
    # 白 has no design to learn, and any white object would match it.
    has_design = np.array([FACES[piece_type][column] != WHITE_DRAGON for column in face_indices])
    return Adaptation(face_indices[has_design], weights[[*has_design, True]])


def _iter_gradient_descent(logits: Array, embeddings: Array, targets: Array) -> Iterator[Array]:
    """Yield the weights at each step of gradient descent with momentum, starting from zero."""
    weights = velocity = np.zeros((logits.shape[1], embeddings.shape[1]), np.float32)
    for _ in range(MAX_STEP_COUNT):
        yield weights
        velocity = MOMENTUM * velocity + (targets - softmax(logits + embeddings @ weights.T)).T @ embeddings / len(
            targets
        )
        weights = weights + LEARNING_RATE * velocity


def _augment_patch(patch: Array, piece_type: PieceType, rng: np.random.Generator, is_occluded: bool) -> Array:
    """Return a crop of `patch` with a random rotation, slant, resolution and illumination."""
    heading = rng.normal(0, 0.1) + np.pi * (piece_type == "tiles") * rng.integers(2)
    patch = cv2.resize(patch, None, fx=rng.uniform(0.85, 1.2), fy=1)
    patch_center, span_px = np.array(patch.shape[1::-1]) / 2, UPRIGHT_HEIGHT_PX * rng.uniform(0.9, 1.12)
    center = patch_center + rng.normal(0, 2, 2)
    if is_occluded:
        direction = np.array([0, rng.choice([-1, 1])])
        if rng.random() < 0.5:  # a box around one half of the piece
            center, span_px, heading = center + 13 * direction, 0.7 * span_px, heading + np.pi / 2 * rng.integers(2)
        else:
            skin_color = np.multiply((0.6, 0.75, 1), rng.uniform(100, 240)).tolist()
            cv2.circle(
                patch, (patch_center + direction * rng.uniform(15, 24)).astype(int).tolist(), 27, skin_color, cv2.FILLED
            )
    view = crop_rotated(patch, center, heading, span_px, UPRIGHT_WIDTH_PX, UPRIGHT_HEIGHT_PX)
    scale_factor = rng.uniform(0.4, 1)
    downscaled_view = cv2.resize(view, None, fx=scale_factor, fy=scale_factor, interpolation=cv2.INTER_AREA)
    downscaled_view = downscaled_view * rng.uniform(0.5, 1.1) * rng.uniform(0.92, 1.08, 3) + rng.normal(
        0, 2, downscaled_view.shape
    )
    return np.asarray(cv2.resize(downscaled_view.clip(0, 255).astype(np.uint8), (UPRIGHT_WIDTH_PX, UPRIGHT_HEIGHT_PX)))


def _normalize_vectors(vectors: Array) -> Array:
    unit_vectors: Array = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)
    return unit_vectors
