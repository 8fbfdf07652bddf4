"""Occlusion and arrival times, on downscaled frames of plain shapes."""

import cv2
import numpy as np
import pytest

from assistant.vision.config import MotionConfig
from assistant.vision.motion.change_detection import ChangeDetector
from assistant.vision.motion.preprocessing import compute_features

AMBER, WHITE, SKIN, FELT, WOOD = (30, 160, 230), (235, 235, 235), (120, 160, 215), (50, 100, 30), (52, 84, 132)
TILE_ROI, SURROUNDINGS_ROI = np.s_[100:112, 200:210], np.s_[92:120, 193:217]


def render_frame(table_color, tile_color=None, arm_color=None):
    frame = np.full((270, 480, 3), table_color, np.uint8)
    if tile_color:
        frame[TILE_ROI] = tile_color
    if arm_color:
        frame[80:, 180:230] = arm_color
    return frame


def run_detector(*frames):
    detector = ChangeDetector(compute_features(frames[0]), 0, MotionConfig())
    for index, frame in enumerate(frames[1:], 1):
        detector.update(compute_features(frame), index / 10, None)
    return detector


def test_arm_leaves_no_ghost_after_the_lighting_changed():
    def change_lighting(frame, index):
        return cv2.multiply(frame, (1 - 0.01 * index, 1, 1 + 0.008 * index, 0))

    table = render_frame(WOOD)
    table[20:60, 20:50] = WHITE
    table[130:250, 190:220] = (115, 145, 190)  # a board of the color of skin
    covered = np.where(render_frame(0, arm_color=255) > 0, render_frame(WOOD, arm_color=SKIN), table)
    covered_frames = [change_lighting(covered, index) for index in range(10)]
    assert run_detector(table, *covered_frames).occlusion.mask[TILE_ROI].all()
    assert not run_detector(table, *covered_frames, *[change_lighting(table, 9)] * 5).occlusion.mask.any()


@pytest.mark.parametrize(
    ("arm_color", "gap_color", "expected_time"), [(SKIN, AMBER, 0.8), (SKIN, WHITE, 0.1), (AMBER, AMBER, 0.1)]
)
def test_back_is_present_while_it_shows_between_fingers(arm_color, gap_color, expected_time):
    back, covered = render_frame(FELT, AMBER), render_frame(FELT, arm_color=arm_color)
    parted = covered.copy()
    parted[100:112, 204:206] = gap_color
    detector = run_detector(back, back, *[covered] * 6, parted, *[covered] * 4, render_frame(FELT, WHITE))
    assert detector.history.find_last_glimpse(TILE_ROI, SURROUNDINGS_ROI, 0.1, 1.3) == expected_time


@pytest.mark.parametrize("is_arriving", [True, False])
def test_back_with_the_luma_of_the_table_is_a_change(is_arriving):
    frames = [render_frame((80, 125, 165)), render_frame((80, 125, 165), (25, 145, 215))]
    before, after = frames if is_arriving else frames[::-1]
    detector = run_detector(before)
    detector.take_search_mask()
    for time in (0.1, 0.2):
        detector.update(compute_features(after), time, None)
    assert detector.take_search_mask()[TILE_ROI].any()


def test_exposure_step_and_soft_shadow_request_no_search():
    table = render_frame(FELT)
    detector = run_detector(table, table)
    detector.take_search_mask()
    for index in range(10):
        shadow = 1 - 0.3 * np.exp(-(((np.arange(480) - 30 * index) / 90) ** 2)) * min(1, index / 3)
        detector.update(compute_features((table * 0.8 * shadow[:, None]).astype(np.uint8)), 1 + index / 10, None)
        assert not (detector.take_search_mask() | detector.occlusion.mask).any()
