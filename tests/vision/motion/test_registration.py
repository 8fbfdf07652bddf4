import cv2
import numpy as np
import pytest

from assistant.vision.config import RegistrationConfig
from assistant.vision.motion.registration import Registration

CHIPS = [(x, y) for x in (25, 230, 435) for y in (25, 230)]
CARDS = [(x, y) for x in range(60, 420, 30) for y in range(60, 200, 29)]
EMPTY_MASK = np.zeros((270, 480), np.uint8)


def render_cloth(positions, seed=0):
    rng, image = np.random.default_rng(seed), np.full((270, 480), 70, np.uint8)
    for x, y in positions:
        image[y : y + 14, x : x + 14] = cv2.resize(rng.integers(0, 256, (4, 4), np.uint8), (14, 14))
    return image


def register_frame(first, second):
    registration = Registration(first, 0, RegistrationConfig(), is_fixed=True)
    assert registration.update(first, EMPTY_MASK, EMPTY_MASK, 0.1) is None
    return registration.update(second, EMPTY_MASK, EMPTY_MASK, 0.2), registration


def test_bump_is_measured_while_most_of_the_table_is_swept():
    movement, _ = register_frame(render_cloth(CHIPS + CARDS), np.roll(render_cloth(CHIPS), (5, -7), (0, 1)))
    assert cv2.perspectiveTransform(np.array([[(240.0, 135.0)]]), movement)[0, 0] == pytest.approx((233, 140), abs=0.5)


@pytest.mark.parametrize("seed", range(1, 6))
def test_another_table_is_not_a_bump(seed):
    other_table = np.roll(render_cloth(CHIPS + CARDS, seed), (5, -7), (0, 1))
    movement, registration = register_frame(render_cloth(CHIPS + CARDS), other_table)
    assert movement is None
    assert not registration.is_registered


def test_row_that_slides_on_a_blank_cloth_is_not_a_bump():
    row = render_cloth([(x, y) for x in range(150, 270, 20) for y in (100, 120)])
    assert register_frame(row, np.roll(row, 6, 1))[0] is None


def test_vibration_is_jitter_and_no_movement():
    table = render_cloth(CHIPS + CARDS)
    shifted = cv2.warpAffine(table, np.array([[1, 0, 0.4], [0, 1, -0.25]]), (480, 270), borderMode=cv2.BORDER_REPLICATE)
    movement, registration = register_frame(table, shifted)
    assert (movement, registration.jitter_px) == (None, pytest.approx((0.4, -0.25), abs=0.06))


def test_faint_pattern_that_moves_over_fixed_objects_is_not_a_bump():
    noise = cv2.resize(np.random.default_rng(0).integers(0, 14, (90, 160), np.uint8), (480, 270))
    table = render_cloth([(200, 100), (400, 30)])
    assert register_frame(cv2.add(table, noise), cv2.add(table, np.roll(noise, 6, 1)))[0] is None
