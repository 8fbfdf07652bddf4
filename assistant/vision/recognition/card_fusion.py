"""One classification per card, from its indices and its whole face. Either reading can veto the other."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from assistant.vision.recognition.corners import is_corner_of, is_same_card, locate_on_card
from assistant.vision.recognition.inference import softmax
from assistant.vision.recognition.types import BACK, NONE, Array, Classification, is_above_threshold

MIN_CONFUSION_RATIO = 0.02  # P(adjacent card) / confidence, above which a single corner may belong to that card
MIN_AGREEMENT = 0.02  # the probability that an index and a whole face name the same card
UNCOVERED_FRACTION, MIN_CONFIDENT_FRACTION = 0.9, 0.85
# The weight of a whole face's log probabilities, by the fraction of it that is visible.
VISIBLE_FRACTIONS, FACE_WEIGHTS = (0.6, 0.95), (0.25, 1.25)
# Each reading is sometimes confidently wrong, so neither can make a class less likely than this.
MIN_FACE_PROBABILITY, MIN_TAUGHT_FACE_PROBABILITY, MIN_INDEX_PROBABILITY = 2e-3, 0.1, 1e-4
# Without an index, a face must reach these to be confident, and to be reported at all.
MIN_FACE_CONFIDENCE, MIN_FACE_SCORE, MIN_REPORTED_CONFIDENCE = 0.93, 0.4, 0.4
MIN_UNKNOWN_FACE_PROBABILITY = 0.03  # an unusual deck can look like no card, so "none" is a weak veto
MAX_DISSENT = 0.97  # one reading that is this confident of another card outweighs one that agrees
MAX_JOKER_DOUBT = 0.05


@dataclass
class _Card:
    whole: Classification | None = None
    indices: list[Classification] = field(default_factory=list)

    def could_contain(self, index: Classification) -> bool:
        if self.whole and self.whole.outline is not None and self.whole.visible_fraction >= UNCOVERED_FRACTION:
            return bool(np.abs(locate_on_card(index, self.whole.outline)).max() < 1.3)
        return any(is_same_card(corner, index) for corner in self.indices) or (
            not self.indices and self._is_near(index)
        )

    def _is_near(self, index: Classification) -> bool:
        outline = self.whole.outline if self.whole else None
        return outline is not None and bool(np.abs(locate_on_card(index, outline)).max() < 1.6)


def group_cards(
    results: Sequence[Classification],
    whole_cards: Sequence[Classification],
    faces: Sequence[str],
    *,
    is_taught: bool = False,
) -> list[Classification]:
    """Combine `results`, which are indices or backs, with `whole_cards`. A likely misread corner is dropped.

    `is_taught`: the index classifier was adapted to this deck, and the classifier of whole cards was not.
    """
    groups, unassigned = [_Card(whole) for whole in whole_cards], []
    indices = [result for result in results if result.face != BACK]
    for index in sorted(indices, key=lambda index: (index.is_confident, index.confidence), reverse=True):
        if group := _find_whole_card(index, groups):
            group.indices.append(index)
        elif not _is_interior_mark(index, whole_cards):
            unassigned.append(index)
    for index in unassigned:
        matching = (g for g in groups if (g.indices[0] if g.indices else g.whole or index).face == index.face)
        if group := next((group for group in matching if group.could_contain(index)), None):
            group.indices.append(index)
        else:
            groups.append(_Card(None, [index]))
    min_face_probability = MIN_TAUGHT_FACE_PROBABILITY if is_taught else MIN_FACE_PROBABILITY
    fused = [(card, group) for group in groups if (card := _fuse_readings(group, faces, min_face_probability))]
    cards: list[tuple[Classification, _Card]] = []
    for card, group in sorted(fused, key=lambda pair: (not pair[0].is_confident, -pair[0].confidence)):
        # A deck has one of each card. A duplicate is confident only if several readings support it.
        is_duplicate = card.face != BACK and any(other.face == card.face for other, _ in cards)
        is_ambiguous = is_duplicate and not (card.is_confident and _count_strong_readings(card) > 1)
        is_ambiguous |= (group.whole is None and len(group.indices) == 1) and any(
            0 < len(other_group.indices) < 4
            and card.probabilities[faces.index(other.face)] > MIN_CONFUSION_RATIO * card.confidence
            and other_group.could_contain(card)
            and all(is_same_card(corner, card) for corner in other_group.indices)
            for other, other_group in cards
        )
        if not is_ambiguous:
            cards.append((card, group))
        elif card.is_confident:
            cards.append((replace(card, is_confident=False), group))
    return [card for card, _ in cards] + [result for result in results if result.face == BACK]


def _count_strong_readings(card: Classification) -> int:
    return sum(
        part.face == card.face and part.confidence > MIN_FACE_CONFIDENCE and part.visible_fraction >= UNCOVERED_FRACTION
        for part in card.parts
    )


def _compute_agreement(first: Classification, second: Classification) -> float:
    return float(first.probabilities[:-2] @ second.probabilities[:-2])


def _find_whole_card(index: Classification, groups: Sequence[_Card]) -> _Card | None:
    """Return the card that has `index` at a corner, preferring one that agrees with it."""
    candidates = []
    for number, group in enumerate(groups):
        if (whole := group.whole) and whole.outline is not None and is_corner_of(index, whole.outline):
            # The first index is the most reliable reading of a card that is partly covered.
            is_covered = whole.visible_fraction < UNCOVERED_FRACTION
            agreement = _compute_agreement(index, group.indices[0] if is_covered and group.indices else whole)
            if agreement > MIN_AGREEMENT or not _may_be_other_card(index, group):
                candidates.append((agreement, number))
    return groups[max(candidates)[1]] if candidates else None


def _may_be_other_card(index: Classification, group: _Card) -> bool:
    """In a tight row or fan, the outline of one card reaches the index of the card beside it."""
    whole = group.whole
    if not whole or whole.outline is None or whole.visible_fraction < UNCOVERED_FRACTION:
        return True
    is_at_edge = np.abs(locate_on_card(index, whole.outline)).max() > 0.95
    has_own_index = any(other.face == whole.face and np.dot(other.up, index.up) > 0 for other in group.indices)
    return index.is_confident and (whole.face == BACK or is_at_edge or has_own_index)


def _is_interior_mark(index: Classification, whole_cards: Sequence[Classification]) -> bool:
    """Return True for a pip or an ornament in the middle of an uncovered card."""
    return not index.is_confident and any(
        whole.outline is not None
        and whole.visible_fraction >= UNCOVERED_FRACTION
        and np.abs(locate_on_card(index, whole.outline)).max() < 0.9
        for whole in whole_cards
        if whole.face != NONE
    )


def _fuse_readings(group: _Card, faces: Sequence[str], min_face_probability: float) -> Classification | None:
    whole, indices = group.whole, group.indices
    parts = (*indices, *([whole] if whole else ()))
    if len(parts) == 1 and indices:
        return replace(indices[0], visible_fraction=0, parts=parts)
    logits: Array = np.zeros(len(faces) + 1)
    if indices:  # the errors of a card's indices are correlated
        floor = MIN_INDEX_PROBABILITY if whole else 1e-9
        logits += np.log(np.array([index.probabilities for index in indices]) + floor).sum(0) / len(indices) ** 0.5
    if whole and indices:
        weight = np.interp(whole.visible_fraction, VISIBLE_FRACTIONS, FACE_WEIGHTS)
        floor = max(min_face_probability, MIN_UNKNOWN_FACE_PROBABILITY * whole.probabilities[-1])
        logits += weight * np.log(whole.probabilities + floor)
    probabilities = whole.probabilities if whole and not indices else softmax(logits)
    face, confidence = (*faces, NONE)[probabilities.argmax()], float(probabilities.max())
    score, is_uncovered = (
        max(part.score for part in parts),
        bool(whole and whole.visible_fraction >= UNCOVERED_FRACTION),
    )
    if not whole and face == indices[0].face:
        confidence = max(confidence, indices[0].confidence)
    is_confident = is_above_threshold("cards", confidence, score)
    if whole and indices and is_uncovered:
        dissent = max((part.confidence for part in parts if part.face not in (face, NONE)), default=0)
        is_confident &= dissent < MAX_DISSENT or sum(part.face == face for part in parts) > 1
    if whole and not indices:
        is_confident = confidence >= MIN_FACE_CONFIDENCE
        min_fraction = MIN_CONFIDENT_FRACTION if is_confident else UNCOVERED_FRACTION
        if score < MIN_FACE_SCORE or confidence < MIN_REPORTED_CONFIDENCE:
            return None
        if face != BACK and whole.visible_fraction < min_fraction:  # a covered pip changes the rank
            return None
    # The word JOKER begins as a jack's index does, so only the whole face can tell them apart.
    is_joker = (
        whole
        and is_uncovered
        and face[0] == "J"
        and whole.probabilities[-1] > 1 - MAX_JOKER_DOUBT + min_face_probability
    )
    if face == NONE or is_joker:
        return None
    return replace(
        next((index for index in indices if index.face == face), parts[0]),
        face=face,
        confidence=confidence,
        is_confident=is_confident,
        probabilities=probabilities,
        score=score,
        outline=whole.outline if whole else None,
        visible_fraction=whole.visible_fraction if whole else 0,
        parts=parts,
    )
