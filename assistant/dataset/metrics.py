"""Recall and precision on labeled photos, with crops of the failures."""

from collections import Counter
from dataclasses import dataclass, field

from assistant.dataset.labels import PhotoLabels
from assistant.vision.recognition.crops import compute_heading, crop_rotated, get_box_center, get_box_size
from assistant.vision.recognition.types import BACK, FACES, Array, Classification, PieceType

MAX_FAILURE_COUNT = 400
CELL_SIZE_PX = 96


@dataclass
class RecognitionScore:
    """Only confident results count. Precision covers only the photos whose labels are complete.

    `failures` holds the false positives, and the uncertain results of photos with a missed piece.
    """

    piece_type: PieceType
    labeled_count: int = 0
    correct_count: int = 0
    predicted_count: int = 0
    false_positive_count: int = 0
    failures: list[tuple[Array, Classification]] = field(default_factory=list)

    def add_image(
        self, image: Array, labels: PhotoLabels, results: list[Classification]
    ) -> tuple[list[str], list[str]]:
        """Score one photo. Return its missed faces and its false positives."""
        results = [result for result in results if result.face != BACK]
        expected = Counter(face for face in getattr(labels, self.piece_type) if face in FACES[self.piece_type])
        predicted = Counter(result.face for result in results if result.is_confident)
        missed, extra = expected - predicted, predicted - expected if labels.complete else Counter()
        self.labeled_count += expected.total()
        self.correct_count += (expected & predicted).total()
        self.predicted_count += predicted.total() * labels.complete
        self.false_positive_count += extra.total()
        for result in results:
            if (result.face in extra if result.is_confident else missed) and len(self.failures) < MAX_FAILURE_COUNT:
                span_px = 1.8 * get_box_size(result.box)
                crop = crop_rotated(
                    image, get_box_center(result.box), compute_heading(result.up), span_px, CELL_SIZE_PX, CELL_SIZE_PX
                )
                self.failures.append((crop, result))
        return list(missed.elements()), list(extra.elements())

    def __str__(self) -> str:
        recall = _format_ratio(self.correct_count, self.labeled_count)
        precision = _format_ratio(self.predicted_count - self.false_positive_count, self.predicted_count)
        return f"recall {recall}, precision {precision}"


def _format_ratio(numerator: int, denominator: int) -> str:
    return f"{numerator / denominator:.3f} ({numerator}/{denominator})" if denominator else "unknown"
