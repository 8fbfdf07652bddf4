import math
from dataclasses import replace

import numpy as np
import pytest

from assistant.simulate.scenes.canvas import create_rectangle, rotate_points
from assistant.vision.recognition import is_same_card
from assistant.vision.recognition.card_fusion import group_cards
from assistant.vision.recognition.types import BACK, CARDS

ORIGIN, OPPOSITE, FAR = np.zeros(2), np.array([80, 100]), np.array([900, 0])


@pytest.mark.parametrize("angle", [0, 1, 2.5, 5])
@pytest.mark.parametrize(
    ("offset", "rotation", "expected"),
    [
        ((80, 100), math.pi, True),
        ((0, 100), math.pi, True),
        ((80, 0), 0, True),
        ((-80, -100), math.pi, False),  # the tops face each other
        ((0, 100), 0, False),
        ((80, 100), math.pi / 2, False),
        ((400, 500), math.pi, False),
    ],
)
def test_corners_pair_by_geometry(create_classification, angle, offset, rotation, expected):
    a = create_classification(ORIGIN, angle, _AS=1)
    b = create_classification(rotate_points(offset, angle), angle + rotation, _AS=1)
    assert is_same_card(a, b) is is_same_card(b, a) is expected


def get_card_results(*indices, whole_cards=()):
    return [(card.face, card.is_confident) for card in group_cards(indices, whole_cards, (*CARDS, BACK))]


def test_two_uncertain_corners_that_agree_form_one_confident_card(create_classification):
    probabilities = {"_7H": 0.88, "_7D": 0.12}
    assert get_card_results(create_classification(ORIGIN, **probabilities)) == [("7H", False)]
    assert get_card_results(
        create_classification(ORIGIN, **probabilities), create_classification(OPPOSITE, math.pi, **probabilities)
    ) == [("7H", True)]


def test_misread_corner_is_not_a_second_card(create_classification):
    assert get_card_results(
        create_classification(ORIGIN, _3S=1), create_classification(OPPOSITE, math.pi, _5S=0.6, _3S=0.4)
    ) == [("3S", True)]


def test_adjacent_cards_in_a_fan_are_not_merged(create_classification):
    assert get_card_results(
        create_classification(ORIGIN, _3S=1), create_classification(np.array([35, 0]), _5S=0.999)
    ) == [("3S", True), ("5S", True)]


def test_duplicate_face_is_uncertain_unless_it_has_two_corners(create_classification):
    card = [create_classification(ORIGIN, _KD=1), create_classification(OPPOSITE, math.pi, _KD=1)]
    assert get_card_results(*card, create_classification(FAR, _KD=0.99)) == [("KD", True), ("KD", False)]
    assert (
        get_card_results(
            *card, create_classification(FAR, _KD=0.99), create_classification(FAR + OPPOSITE, math.pi, _KD=0.99)
        )
        == [("KD", True)] * 2
    )


@pytest.fixture
def create_whole_card(create_classification):
    """A function that creates the whole face of the card whose corners are at ORIGIN and OPPOSITE."""

    def create_result(visible_fraction=1.0, **probabilities):
        card = create_classification(OPPOSITE / 2, **probabilities)
        return replace(card, outline=create_rectangle(-10, -20, 90, 120), visible_fraction=visible_fraction)

    return create_result


def test_whole_face_settles_an_uncertain_suit(create_classification, create_whole_card):
    index, whole = create_classification(ORIGIN, _2S=0.7, _2C=0.3), create_whole_card(_2C=0.99)
    assert get_card_results(index, whole_cards=[whole]) == [("2C", True)]


def test_whole_face_and_index_that_disagree_are_one_uncertain_card(create_classification, create_whole_card):
    index, whole = create_classification(ORIGIN, _2S=0.99, _2C=0.005), create_whole_card(_2C=0.99)
    assert [is_confident for _, is_confident in get_card_results(index, whole_cards=[whole])] == [False]


def test_corners_with_two_names_are_one_card_within_an_outline(create_classification, create_whole_card):
    indices = create_classification(ORIGIN, _6H=1), create_classification(OPPOSITE, math.pi, _9H=0.98, _6H=0.02)
    assert get_card_results(*indices, whole_cards=[create_whole_card(_6H=0.99)]) == [("6H", True)]


def test_covered_face_cannot_veto_an_index(create_classification, create_whole_card):
    index, whole = create_classification(ORIGIN, _9S=0.99), create_whole_card(0.55, _5S=0.99)
    assert get_card_results(index, whole_cards=[whole]) == [("9S", True)]


def test_index_beside_a_back_is_another_card(create_classification, create_whole_card):
    results = get_card_results(create_classification(ORIGIN, _QH=0.99), whole_cards=[create_whole_card(_back=0.99)])
    assert sorted(results) == [("QH", True), (BACK, True)]


def test_joker_is_not_a_jack(create_classification, create_whole_card):
    indices = create_classification(ORIGIN, _JC=0.99), create_classification(OPPOSITE, math.pi, _JC=0.99)
    assert get_card_results(*indices, whole_cards=[create_whole_card(_JC=0.001)]) == []
    assert get_card_results(*indices, whole_cards=[create_whole_card(_JC=0.9)]) == [("JC", True)]
