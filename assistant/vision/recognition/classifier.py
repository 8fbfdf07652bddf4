"""Classification of detections: one network estimates a heading, and a second classifies the upright crop."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from assistant.vision.recognition.crops import EMBEDDING_SIZE, crop_square, crop_upright
from assistant.vision.recognition.inference import Network, decode_headings, softmax
from assistant.vision.recognition.types import Array, Detection, DetectionKind, PieceType, get_class_indices

REJECTION_PROBABILITY = 0.995  # above this probability of "none" from the orientation network, skip the classifier
SINGLE_VIEW_CONFIDENCE = 0.98  # above this confidence, skip `EXTRA_VIEWS`
ORIENTATION_LOGIT_WEIGHT, CLASSIFIER_LOGIT_WEIGHT = 0.3, 0.8
NEUTRAL_TILE_SCORE = 0.55  # a detection score that does not change the probability of "none"
EXTRA_VIEWS = ((0.1, 0.92), (-0.1, 1.1))  # rotation in radians, and zoom


@dataclass(frozen=True)
class Predictions:
    """Each array has one row per detection."""

    probabilities: Array  # over the faces of the piece type, its back and "none"
    headings: Array  # NaN where unknown
    embeddings: Array | None = None
    poses: Array | None = None  # see `Classification.pose`


class Classifier:
    def __init__(self, model_directory: Path, piece_type: PieceType, thread_count: int = 1) -> None:
        self._orientation_network, self._classifier_network = (
            Network(model_directory / f"{name}.onnx", thread_count) for name in ("turner", "reader")
        )
        self._piece_type, self._class_indices = piece_type, get_class_indices(piece_type)

    def __call__(self, frame: Array, detections: Sequence[Detection]) -> Predictions:
        prior_logits, heading_logits, *poses = self._orientation_network(
            [crop_square(frame, detection.box) for detection in detections]
        )
        prior_logits = prior_logits[:, self._class_indices]
        predictions = Predictions(
            softmax(prior_logits),
            decode_headings(heading_logits),
            np.zeros((len(detections), EMBEDDING_SIZE)),
            poses[0] if poses else None,  # a model directory of the first release estimates no pose
        )
        assert predictions.embeddings is not None
        for row in np.flatnonzero(predictions.probabilities[:, -1] < REJECTION_PROBABILITY).tolist():
            prediction = self._classify_detection(frame, detections[row], predictions.headings[row], prior_logits[row])
            predictions.probabilities[row], predictions.headings[row], predictions.embeddings[row] = prediction
        return predictions

    def estimate_slants(self, frame: Array, detections: Sequence[Detection]) -> Array | None:
        """Return a row for each detection that is likely a piece, or None if the model estimates no pose."""
        if len(self._orientation_network.session.get_outputs()) < 3:
            return None
        if not detections:
            return np.zeros((0, 2))
        logits, _, poses = self._orientation_network([crop_square(frame, detection.box) for detection in detections])
        return np.asarray(poses[softmax(logits[:, self._class_indices])[:, -1] < 0.5, :2])

    def _classify_detection(
        self, frame: Array, detection: Detection, heading: float, prior_logits: Array
    ) -> tuple[Array, float, Array]:
        kind = DetectionKind.from_piece_type(self._piece_type, detection.is_back)
        is_symmetric = kind is not DetectionKind.CARD_INDEX

        def classify_views(*views: tuple[float, float]) -> list[Array]:
            return self._classifier_network(
                [crop_upright(frame, detection.box, heading + rotation, kind, zoom) for rotation, zoom in views]
            )

        def combine_logits(logits: Array) -> Array:
            pooled = ORIENTATION_LOGIT_WEIGHT * prior_logits + CLASSIFIER_LOGIT_WEIGHT * logits[
                :, self._class_indices
            ].mean(0)
            if self._piece_type == "tiles":  # only the detector has the context to distinguish a 2p from half a 4p
                pooled[-1] -= _compute_logit(detection.score) - _compute_logit(NEUTRAL_TILE_SCORE)
            return softmax(pooled)

        logits, rotation_logits, embeddings = classify_views((0, 1))
        if quarter_turns := int(rotation_logits.argmax()) % (2 if is_symmetric else 4):
            heading += quarter_turns * math.pi / 2
            logits, _, embeddings = classify_views((0, 1))
        if (
            combine_logits(logits).max() < SINGLE_VIEW_CONFIDENCE
            or logits[0, self._class_indices].argmax() != prior_logits.argmax()
        ):
            (rotation, zoom), second_view = EXTRA_VIEWS
            extra_logits, _, extra_embeddings = classify_views((rotation + math.pi * is_symmetric, zoom), second_view)
            logits, embeddings = np.vstack([logits, extra_logits]), np.vstack([embeddings, extra_embeddings])
        return combine_logits(logits), heading, embeddings.mean(0)


def _compute_logit(score: float) -> float:
    clipped_score = min(max(score, 0.1), 0.9)
    return math.log(clipped_score / (1 - clipped_score))
