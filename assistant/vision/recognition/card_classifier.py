"""Classification of a whole card. A first pass finds its outline, and a second classifies the rectified face."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from assistant.vision.recognition.crops import CARD_ASPECT_RATIO, crop_card, get_square_quad
from assistant.vision.recognition.geometry import compute_half_axes, compute_slant, decode_outline
from assistant.vision.recognition.inference import Network, softmax
from assistant.vision.recognition.types import CARDS, Array, Classification, Detection

FILE_NAME = "card_classifier.onnx"
REJECTION_PROBABILITY = 0.99  # above this probability of "none", a weak detection gets no second pass
WEAK_SCORE = 0.5
FIRST_PASS_WEIGHT = 0.2
SINGLE_VIEW_CONFIDENCE, MIN_SECOND_VIEW_FRACTION = 0.93, 0.8  # otherwise, the card is also read upside down
MAX_REFINEMENT = 0.08  # of the diagonal; if a corner moves further in the second pass, there is a third
_NAMES = (*CARDS, "back", "none")


class CardClassifier:
    def __init__(self, model_directory: Path, thread_count: int = 1) -> None:
        self._network = Network(model_directory / FILE_NAME, thread_count)

    def __call__(self, image: Array, detections: Sequence[Detection]) -> list[Classification]:
        """Return an unconfident classification of each detection that may be a card, or that looks like one."""
        results = []
        for detection in detections:
            first_logits, outline, _ = self._run_pass(image, get_square_quad(detection.box))
            if detection.score < WEAK_SCORE and softmax(first_logits)[-1] > REJECTION_PROBABILITY:
                continue
            logits, refined, visible_fraction = self._run_pass(image, outline)
            if _measure_distance(outline, refined) > MAX_REFINEMENT and logits.argmax() != len(logits) - 1:
                logits, refined, visible_fraction = self._run_pass(image, refined)
            outline = refined
            if softmax(logits).max() < SINGLE_VIEW_CONFIDENCE and visible_fraction > MIN_SECOND_VIEW_FRACTION:
                logits = (logits + self._run_pass(image, np.roll(outline, 2, 0))[0]) / 2
            probabilities = softmax(logits + FIRST_PASS_WEIGHT * (first_logits - logits))
            axes = compute_half_axes(outline)
            x, y = (-axes[:, 1] / np.hypot(*axes[:, 1])).tolist()
            results.append(
                Classification(
                    detection.box,
                    _NAMES[probabilities.argmax()],
                    float(probabilities.max()),
                    False,
                    probabilities,
                    (x, y),
                    detection.score,
                    pose=np.r_[compute_slant(axes / (CARD_ASPECT_RATIO, 1)), np.nan, np.nan],
                    outline=outline,
                    visible_fraction=visible_fraction,
                )
            )
        return results

    def _run_pass(self, image: Array, quad: Array) -> tuple[Array, Array, float]:
        (logits,), (pose,) = self._network([crop_card(image, quad)])
        outline = quad.mean(0) + decode_outline(pose) @ compute_half_axes(quad).T
        if np.linalg.det(compute_half_axes(outline)) < 1:  # mirrored or collapsed
            outline = quad
        return logits, outline.astype(np.float32), float(np.clip(pose[-1], 0, 1))


def _measure_distance(first: Array, second: Array) -> float:
    """Return how far the corners of two outlines are apart at most, up to a half turn, in diagonals."""
    distance = min(np.hypot(*(first - np.roll(second, turn, 0)).T).max() for turn in (0, 2))
    return float(distance / np.hypot(*(second[0] - second[2])))
