"""The small YOLO model that locates pieces, and box utilities."""

from pathlib import Path

import cv2
import numpy as np

from assistant.vision.image_io import scale_image
from assistant.vision.recognition.crops import PADDING_COLOR
from assistant.vision.recognition.inference import Network
from assistant.vision.recognition.types import Array, Box, Detection, DetectionKind, PieceType

STRIDE = 32
MAX_DETECTION_COUNT = 600
NMS_IOU_THRESHOLD = 0.62  # high, so that `resolve_overlaps` can choose among boxes by their classifications


class Detector:
    def __init__(self, path: Path, piece_type: PieceType, thread_count: int = 1) -> None:
        self._network, self._piece_type = Network(path, thread_count), piece_type

    def __call__(self, image: Array, scale: float, min_score: float) -> list[Detection]:
        """Return every box that scores at least `min_score`, before NMS, in the pixels of the unscaled `image`."""
        resized_image = scale_image(image, scale)
        height, width = resized_image.shape[:2]
        padded = cv2.copyMakeBorder(
            resized_image, 0, -height % STRIDE, 0, -width % STRIDE, cv2.BORDER_CONSTANT, value=PADDING_COLOR
        )
        rows = self._network([padded])[0][0].T
        # A released detector has no class for a whole card.
        kinds = [kind for kind in DetectionKind if kind.piece_type == self._piece_type and 4 + kind < rows.shape[1]]
        scores = rows[:, [4 + kind for kind in kinds]]
        # A blank tile splits its score between the face and back classes, so sum them.
        totals = scores.sum(1).clip(0, 1) if self._piece_type == "tiles" else scores.max(1)
        selected = totals >= min_score
        boxes = convert_to_corners(rows[selected, :4]) * np.tile(np.divide(image.shape[1::-1], (width, height)), 2)
        return [
            Detection(to_box(box), kinds[score.argmax()], float(total))
            for box, score, total in zip(boxes, scores[selected], totals[selected], strict=True)
        ]


def convert_to_corners(center_boxes: Array) -> Array:
    """Convert rows of (center x, center y, width, height) to rows of (x1, y1, x2, y2)."""
    return np.hstack([center_boxes[:, :2] - center_boxes[:, 2:] / 2, center_boxes[:, :2] + center_boxes[:, 2:] / 2])


def to_box(values: Array) -> Box:
    x1, y1, x2, y2 = values.tolist()
    return x1, y1, x2, y2


def suppress_duplicates(detections: list[Detection], piece_type: PieceType) -> list[Detection]:
    """Apply non-maximum suppression. Return the remaining detections in descending order of score."""
    selected = []
    card_groups = [{DetectionKind.CARD_INDEX}, {DetectionKind.CARD_BACK, DetectionKind.CARD_FACE}]
    for kinds in card_groups if piece_type == "cards" else [set(DetectionKind)]:
        candidates = [detection for detection in detections if detection.kind in kinds]
        boxes = [(x1, y1, x2 - x1, y2 - y1) for x1, y1, x2, y2 in (detection.box for detection in candidates)]
        selected += [
            candidates[i]
            for i in cv2.dnn.NMSBoxes(boxes, [detection.score for detection in candidates], 0, NMS_IOU_THRESHOLD)
        ]
    return sorted(selected, key=lambda detection: -detection.score)[:MAX_DETECTION_COUNT]


def compute_intersections(first: Array, second: Array) -> Array:
    """Return the intersection area of each pair of boxes, shape (len(first), len(second))."""
    a, b = first.reshape(-1, 1, 4), second.reshape(1, -1, 4)
    areas: Array = (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0).prod(-1)
    return areas


def compute_ious(first: Array, second: Array) -> Array:
    """Return the intersection over union of each pair of boxes, shape (len(first), len(second))."""
    a, b, intersections = first.reshape(-1, 1, 4), second.reshape(1, -1, 4), compute_intersections(first, second)
    areas = (a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1)
    ious: Array = intersections / np.maximum(areas - intersections, 1e-6)
    return ious
