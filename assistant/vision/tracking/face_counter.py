"""Every face-up piece that has been read confidently, once each."""

from collections import Counter
from collections.abc import Iterable

from assistant.vision.recognition.types import PieceType


class FaceCounter:
    """A face counts as often as it has lain on the table at one time, so a tile that is moved counts once."""

    def __init__(self, piece_type: PieceType) -> None:
        self._piece_type = piece_type
        self._previous_counts: Counter[str] = Counter()
        self.seen: tuple[str, ...] = ()

    def update(self, faces: Iterable[str]) -> None:
        """`faces` are those of the pieces that are known to be on the table in one frame."""
        counts = Counter(faces)
        for face, count in counts.items():
            # A further copy must last for two frames: a track that is about to end may overlap with its successor.
            lasting_count = min(max(1, min(count, self._previous_counts[face])), self._get_copy_count(face))
            self.seen += (face,) * (lasting_count - self.seen.count(face))
        self._previous_counts = counts

    def _get_copy_count(self, face: str) -> int:
        if self._piece_type == "cards" or face[0] == "0":
            return 1
        return 3 if face in ("5m", "5p", "5s") else 4
