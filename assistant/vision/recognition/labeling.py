"""Labeling of a user's set: faces are proposed, constrained by the inventory, corrected and learned."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from assistant.errors import InputError
from assistant.paths import get_resource_directory
from assistant.vision.recognition.adaptation import PATCH_SIZE_PX
from assistant.vision.recognition.adaptation_store import delete_set, get_set_path, list_taught_sets, save_set
from assistant.vision.recognition.corners import is_same_card
from assistant.vision.recognition.crops import compute_heading, crop_upright
from assistant.vision.recognition.recognizer import Recognizer
from assistant.vision.recognition.still_image import classify_image
from assistant.vision.recognition.types import BACK, FACES, Array, Classification, DetectionKind, PieceType, parse_face

__all__ = ["LabelingBatch", "Proposal", "delete_set", "list_taught_sets"]

MAX_PROPOSAL_COUNT = 4000
MIN_CONSTRAINED_PROBABILITY = 0.9
MIN_RAW_PROBABILITY = 0.01  # of a confident face, before the inventory constraint is applied


@dataclass
class Proposal:
    """A proposed face for one tile or one card index. Only confident proposals are learned."""

    patch: Array  # upright BGR, 96 × 96
    face: str | None  # None: not a piece of this set
    is_confident: bool
    confidence: float  # the classifier's unconstrained probability of `face`
    image_index: int


class LabelingBatch:
    """The proposals from a series of images. `add_image` and `teach_set` take seconds: call them off the UI thread."""

    def __init__(self, piece_type: PieceType, model: Path | None = None) -> None:
        self.piece_type, self.faces = piece_type, FACES[piece_type]
        self.proposals: list[Proposal] = []
        self._model_directory, self._image_count = model or get_resource_directory("models"), 0
        if not self._model_directory.is_dir():
            raise InputError(
                "{path}: only the built-in classifier can be taught; give a directory from `train`", path=model
            )
        self._recognizer = Recognizer(piece_type, model=model)

    def add_image(self, image: Array, expected_faces: Sequence[str] | None = None) -> list[Proposal]:
        """Propose a face for each piece in `image`. `expected_faces` lists the pieces in it, if they are known."""
        results = [result for result in classify_image(self._recognizer, image) if result.face != BACK]
        if len(self.proposals) + len(results) > MAX_PROPOSAL_COUNT:
            raise InputError(
                "at most {maximum} pieces can be taught at once; teach the rest separately", maximum=MAX_PROPOSAL_COUNT
            )
        inventory = get_full_inventory(self.piece_type) if expected_faces is None else Counter(expected_faces)
        proposals = []
        for result, (face, is_confident) in zip(
            results, assign_faces(results, self.piece_type, inventory), strict=True
        ):
            kind = DetectionKind.from_piece_type(self.piece_type, is_back=False)
            patch = crop_upright(image, result.box, compute_heading(result.up), kind, side_px=PATCH_SIZE_PX)
            confidence = float(result.probabilities[self.faces.index(face) if face else -1])
            proposals.append(Proposal(patch, face, is_confident, confidence, self._image_count))
        self.proposals += proposals
        self._image_count += 1
        return proposals

    def correct_proposal(self, index: int, face: str | None) -> None:
        """Set and confirm the face of `proposals[index]`. A `face` of None excludes the proposal."""
        proposal, name = self.proposals[index], face and parse_face(face, self.piece_type)
        proposal.confidence *= name == proposal.face
        proposal.face, proposal.is_confident = name, True

    def confirm_all(self) -> None:
        for proposal in self.proposals:
            proposal.is_confident = True

    @property
    def missing_faces(self) -> list[str]:
        """The faces that have no confident proposal. Teaching does not change how they are classified."""
        confident_faces = {proposal.face for proposal in self.proposals if proposal.is_confident}
        return [face for face in self.faces if face not in confident_faces]

    def teach_set(self, name: str, on_progress: Callable[[float], None] = lambda _: None) -> int:
        """Create or extend the set `name`, and return the number of proposals that were learned.

        `on_progress` receives values from 0 to 1. If it raises an exception, nothing is saved.
        """
        get_set_path(name, self.piece_type)
        samples = [
            (p.confidence, self.faces.index(p.face), p.patch) for p in self.proposals if p.is_confident and p.face
        ]
        if not samples:
            raise InputError("no piece was recognized confidently or confirmed, so there is nothing to teach")
        _, labels, patches = zip(
            *sorted(samples, key=lambda row: row[0]), strict=True
        )  # `save_set` keeps the first patches
        save_set(name, self.piece_type, self._model_directory, np.stack(patches), np.array(labels), on_progress)
        return len(samples)


def get_full_inventory(piece_type: PieceType) -> Counter[str]:
    """Return the maximum count of each face in one boxed set, including spare fives and blanks."""
    if piece_type == "cards":
        return Counter(FACES[piece_type])
    return Counter(dict.fromkeys(FACES[piece_type], 4) | {"0m": 1, "0p": 2, "0s": 1, "5z": 8})


def assign_faces(
    results: Sequence[Classification], piece_type: PieceType, inventory: Counter[str]
) -> list[tuple[str | None, bool]]:
    """Return (face, is_confident) for each result, assigned greedily without exceeding the counts in `inventory`."""
    faces = FACES[piece_type]
    probabilities = (
        np.array([np.delete(result.probabilities, -2) for result in results]).reshape(-1, len(faces) + 1) + 1e-9
    )
    is_allowed = np.tile([*(inventory[face] > 0 for face in faces), True], (len(probabilities), 1))
    remaining_counts, is_unassigned = inventory.copy(), np.ones(len(probabilities), bool)
    assignments: list[tuple[str | None, bool]] = [(None, False)] * len(probabilities)
    while is_unassigned.any():
        constrained = (
            probabilities * is_allowed / (probabilities * is_allowed).sum(1, keepdims=True) * is_unassigned[:, None]
        )
        row, column = divmod(int(constrained.argmax()), constrained.shape[1])
        is_unassigned[row] = False
        if column < len(faces):
            assignments[row] = (
                faces[column],
                bool(
                    constrained[row, column] >= MIN_CONSTRAINED_PROBABILITY
                    and probabilities[row, column] >= MIN_RAW_PROBABILITY
                ),
            )
            remaining_counts[faces[column]] -= 1
            if remaining_counts[faces[column]] == 0:
                is_allowed[:, column] = [
                    piece_type == "cards" and is_same_card(results[row], other) for other in results
                ]
    return assignments
