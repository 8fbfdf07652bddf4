"""The two stages of recognition: detection at reduced resolution, and classification at full resolution."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from assistant.errors import InputError, StorageError
from assistant.paths import get_resource_directory
from assistant.vision.recognition import card_classifier
from assistant.vision.recognition.adaptation_store import load_set
from assistant.vision.recognition.card_fusion import group_cards
from assistant.vision.recognition.classifier import Classifier, Predictions
from assistant.vision.recognition.crops import compute_up_vector
from assistant.vision.recognition.custom_model import CustomModel
from assistant.vision.recognition.detector import Detector, suppress_duplicates
from assistant.vision.recognition.overlaps import resolve_overlaps
from assistant.vision.recognition.tile_context import apply_tile_context, measure_base_color
from assistant.vision.recognition.types import (
    BACK,
    FACES,
    NONE,
    Array,
    Classification,
    Detection,
    DetectionKind,
    PieceType,
    is_above_threshold,
)

MIN_SCORE = 0.2


class Recognizer:
    """`set_name` selects a taught set. `model` is an output directory of `train`, or an Ultralytics ONNX file."""

    def __init__(
        self, piece_type: PieceType, set_name: str | None = None, model: Path | None = None, thread_count: int = 1
    ) -> None:
        self.piece_type = piece_type
        self.faces = (*FACES[piece_type], BACK)
        self._detector: Callable[[Array, float, float], list[Detection]]
        self._classifier: Callable[[Array, Sequence[Detection]], Predictions]
        model = model or get_resource_directory("models")
        self.needs_scale = model.is_dir()  # an Ultralytics model has a fixed input size
        if model.is_dir():
            self._detector = Detector(model / "finder.onnx", piece_type, thread_count)
            self._classifier = Classifier(model, piece_type, thread_count)
        elif not model.is_file():
            raise StorageError("{path}: no such model", path=model)
        elif set_name:
            raise InputError(
                "a taught set adapts the built-in classifier, so it cannot be used with an Ultralytics model"
            )
        else:
            custom_model = CustomModel(model, piece_type, thread_count)
            self._detector, self._classifier = custom_model.detect, custom_model.classify
        # A model directory of the first release has no classifier for whole cards.
        has_card_classifier = piece_type == "cards" and (model / card_classifier.FILE_NAME).is_file()
        self._card_classifier = card_classifier.CardClassifier(model, thread_count) if has_card_classifier else None
        self._adaptation = load_set(set_name, piece_type, model) if set_name else None

    def detect(self, image: Array, scale: float = 0.5, min_score: float = MIN_SCORE) -> list[Detection]:
        """Return the indices, faces and backs in a BGR `image`, which the detector sees resized by `scale`."""
        return suppress_duplicates(self._detector(image, scale, min_score), self.piece_type) if image.size else []

    def estimate_slants(self, image: Array, detections: Sequence[Detection]) -> Array | None:
        return self._classifier.estimate_slants(image, detections) if isinstance(self._classifier, Classifier) else None

    def read_pieces(
        self, image: Array, detections: Sequence[Detection], context: Sequence[Classification] = ()
    ) -> list[Classification]:
        """Return one classification per physical piece that `detections` show."""
        whole_kinds = (DetectionKind.CARD_FACE, *[DetectionKind.CARD_BACK] * bool(self._card_classifier))
        results = self.classify(image, [d for d in detections if d.kind not in whole_kinds], context)
        results = resolve_overlaps(results, self.piece_type)
        if self.piece_type == "tiles":
            return results
        if not self._card_classifier:
            return group_cards(results, [], self.faces)
        whole_cards = self._card_classifier(image, [d for d in detections if d.kind in whole_kinds])
        indices = [result for result in results if result.face != BACK]
        return group_cards(
            indices, resolve_overlaps(whole_cards, "cards"), self.faces, is_taught=bool(self._adaptation)
        )

    def classify(
        self, frame: Array, detections: Sequence[Detection], context: Sequence[Classification] = ()
    ) -> list[Classification]:
        """Classify `detections`, preserving their order and boxes. Those classified as "none" are omitted.

        `context` lists other pieces in `frame`, which help to distinguish 白 from a back.
        """
        if not detections:
            return []
        predictions = self._classifier(frame, detections)
        probabilities = predictions.probabilities
        if self._adaptation and predictions.embeddings is not None:
            probabilities = self._adaptation.adjust_probabilities(probabilities, predictions.embeddings)
        poses = np.full((len(detections), 4), np.nan) if predictions.poses is None else predictions.poses
        if self.piece_type == "cards":
            poses[:, 2:] = np.nan  # only a tile's thickness shows which way it is tilted
        results = list(map(self._create_classification, detections, probabilities, predictions.headings, poses))
        if self.piece_type == "tiles":
            tiles = [replace(tile, base_color=measure_base_color(frame, tile)) for tile in results]
            probabilities = np.array([apply_tile_context(tile, frame, [*context, *tiles]) for tile in tiles])
            results = list(map(self._create_classification, detections, probabilities, predictions.headings, poses))
            results = [replace(result, base_color=tile.base_color) for result, tile in zip(results, tiles, strict=True)]
        return [result for result in results if result.face != NONE]

    def _create_classification(
        self, detection: Detection, probabilities: Array, heading: float, pose: Array
    ) -> Classification:
        face, confidence = (*self.faces, NONE)[probabilities.argmax()], float(probabilities.max())
        up = (0.0, 0.0) if math.isnan(heading) else compute_up_vector(heading)
        is_confident = face != NONE and is_above_threshold(self.piece_type, confidence, detection.score)
        return Classification(detection.box, face, confidence, is_confident, probabilities, up, detection.score, pose)
