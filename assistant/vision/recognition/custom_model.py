"""A user's Ultralytics model, which detects and classifies in one pass."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from assistant.errors import MalformedError
from assistant.vision.image_io import scale_image
from assistant.vision.recognition.classifier import Predictions
from assistant.vision.recognition.crops import PADDING_COLOR
from assistant.vision.recognition.detector import compute_ious, convert_to_corners, suppress_duplicates, to_box
from assistant.vision.recognition.inference import Network
from assistant.vision.recognition.types import BACK, FACES, Array, Detection, DetectionKind, PieceType

# Class name tokens of public datasets, mapped to this project's notation.
CARD_ALIASES = {
    "ace": "a",
    "jack": "j",
    "queen": "q",
    "king": "k",
    "t": "10",
    "ten": "10",
    "of": "",
    **{word: str(n) for n, word in enumerate(("two", "three", "four", "five", "six", "seven", "eight", "nine"), 2)},
    **{suit + ending: suit[0] for suit in ("spade", "heart", "diamond", "club") for ending in ("", "s")},
    **{f"t{suit}": f"10{suit}" for suit in "shdc"},
}
HONOR_ALIASES = (
    "ew east ton",
    "sw south nan",
    "ww west sha",
    "nw north pei",
    "wd white haku",
    "gd green hatsu",
    "rd red chun",
)
TILE_ALIASES = {
    **{word: f"{n}z" for n, words in enumerate(HONOR_ALIASES, 1) for word in words.split()},
    **{f"{n}{alias_suit}": f"{n}{suit}" for n in range(1, 10) for alias_suit, suit in ("cm", "dp", "bs")},
    **{spelling: f"0{suit}" for suit in "mps" for spelling in (f"5{suit}r", f"r5{suit}")},
    "wind": "",
    "dragon": "",
}


def normalize_class_name(label: str, piece_type: PieceType) -> str | None:
    """Return the face that the class name `label` denotes, or None if it is not a face (a joker, for example)."""
    aliases = CARD_ALIASES if piece_type == "cards" else TILE_ALIASES
    name = "".join(aliases.get(word, word) for word in re.split(r"[\s_-]+", label.lower()))
    return {face.lower(): face for face in (*FACES[piece_type], BACK)}.get(name)


@dataclass(frozen=True)
class _ClassifiedDetection(Detection):
    probabilities: tuple[float, ...]


class CustomModel:
    def __init__(self, path: Path, piece_type: PieceType, thread_count: int = 1) -> None:
        self._network, self._piece_type, faces = Network(path, thread_count), piece_type, (*FACES[piece_type], BACK)
        metadata = self._network.session.get_modelmeta().custom_metadata_map
        shape = self._network.session.get_inputs()[0].shape
        try:
            names = [
                normalize_class_name(str(label), piece_type)
                for _, label in sorted(ast.literal_eval(metadata["names"]).items())
            ]
            has_fixed_size = isinstance(shape[2], int) and isinstance(shape[3], int)
            self._height, self._width = shape[2:] if has_fixed_size else ast.literal_eval(metadata["imgsz"])
            (rows, *_) = self._network([np.zeros((self._height, self._width, 3), np.uint8)])
        except Exception as error:  # every cause has the same remedy
            raise MalformedError(
                "{path}: not a float32 detector exported by Ultralytics with a batch of 1", path=path
            ) from error
        self._is_end_to_end = rows.shape[-1] == 6
        if metadata.get("task") != "detect" or not (self._is_end_to_end or rows.shape[1] == 4 + len(names)):
            raise MalformedError("{path}: not a model for detection", path=path)
        if not set(names) & set(FACES[piece_type]):
            raise MalformedError(
                "{path}: none of its classes is named like {example}",
                path=path,
                example=FACES[piece_type][9 if piece_type == "cards" else 1],
            )
        self._class_to_face = np.array([[name == face for face in faces] for name in names], np.float32)

    def detect(self, image: Array, scale: float, min_score: float) -> list[Detection]:
        """Return the detections that score at least `min_score`. `scale` is ignored: the input size is fixed."""
        ratio = min(self._height / image.shape[0], self._width / image.shape[1])
        resized_image = scale_image(image, ratio)[..., ::-1]
        bottom_padding, right_padding = self._height - resized_image.shape[0], self._width - resized_image.shape[1]
        rows = self._network(
            [
                cv2.copyMakeBorder(
                    resized_image, 0, bottom_padding, 0, right_padding, cv2.BORDER_CONSTANT, value=PADDING_COLOR
                )
            ]
        )[0][0]
        if self._is_end_to_end:
            boxes, scores = rows[:, :4], self._class_to_face[rows[:, 5].astype(int)] * rows[:, 4:5]
        else:
            boxes, scores = convert_to_corners(rows[:4].T), (rows[4:].T @ self._class_to_face).clip(0, 1)
        selected, detections = scores.max(1) >= min_score, []
        for box, score in zip(boxes[selected] / ratio, scores[selected], strict=True):
            # A loose box also lowers the score, so competing classes count for more than a low score does.
            probabilities = np.append(score, min((1 - score.max()) ** 3, 0.9 * score.max()))
            is_back = bool(score.argmax() == len(score) - 1)
            detections.append(
                _ClassifiedDetection(
                    to_box(box),
                    DetectionKind.from_piece_type(self._piece_type, is_back),
                    float(score.max()),
                    tuple(probabilities / probabilities.sum()),
                )
            )
        return list[Detection](detections)

    def classify(self, frame: Array, detections: Sequence[Detection]) -> Predictions:
        """Return the class probabilities that `detect` gave the boxes of `detections`. Headings are NaN."""
        classified = [detection for detection in detections if isinstance(detection, _ClassifiedDetection)]
        if len(classified) < len(detections):
            classified = [
                detection
                for detection in suppress_duplicates(self.detect(frame, 1, 0.1), self._piece_type)
                if isinstance(detection, _ClassifiedDetection)
            ]
        none_probabilities = np.eye(self._class_to_face.shape[1] + 1)[-1]
        ious = compute_ious(
            np.array([detection.box for detection in detections]), np.array([detection.box for detection in classified])
        )
        probabilities = [
            classified[row.argmax()].probabilities if row.max(initial=0) > 0.4 else none_probabilities for row in ious
        ]
        return Predictions(np.array(probabilities), np.full(len(detections), np.nan))
