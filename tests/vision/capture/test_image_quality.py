from dataclasses import replace

import cv2
import numpy as np
import pytest

from assistant.rules.game import Game
from assistant.simulate.video import Simulation
from assistant.vision.calibration.layout import Layout, Seat
from assistant.vision.capture.image_quality import Finding, check_image_quality
from assistant.vision.capture.seat_quality import check_seats
from assistant.vision.image_io import scale_image
from assistant.vision.recognition import Recognizer, recognize_pieces
from assistant.vision.recognition.crops import get_box_center
from tests.vision.calibration.marked import arrange_markers, render_marker_table

DEGRADATIONS = {
    Finding.DARK: lambda frame: frame // 6,
    Finding.BLURRED: lambda frame: cv2.GaussianBlur(frame, (0, 0), 2.5),
    Finding.LOW_RESOLUTION: lambda frame: scale_image(frame, 1 / 3),
    Finding.SMALL: lambda frame: np.pad(scale_image(frame, 0.5), ((270, 270), (480, 480), (0, 0)), "edge"),
    Finding.GLARE: lambda frame: (0.35 * frame + 175).astype(np.uint8),
    Finding.UNEVEN: lambda frame: (frame * np.where(np.arange(1920) < 700, 0.3, 1)[:, None]).astype(np.uint8),
}


@pytest.fixture(scope="module", params=Game)
def frame_and_recognizer(request):
    """A frame from the end of a simulated hand, and the recognizer for its piece type."""
    simulation = Simulation(request.param, 3, 1, 6)
    return simulation.render_frame(max(piece.visible_time for piece in simulation.public_pieces) + 0.1), Recognizer(
        request.param.piece_type
    )


def test_good_image_has_no_findings(frame_and_recognizer):
    assert check_image_quality(*frame_and_recognizer) == []


@pytest.mark.parametrize("finding", DEGRADATIONS)
def test_each_degradation_is_reported(frame_and_recognizer, finding):
    frame, recognizer = frame_and_recognizer
    assert finding in check_image_quality(DEGRADATIONS[finding](frame), recognizer)


@pytest.mark.parametrize("frame_and_recognizer", [Game.KYUTENHAN], indirect=True)
def test_mirroring_is_detected_from_cards(frame_and_recognizer):
    frame, recognizer = frame_and_recognizer
    assert check_image_quality(cv2.flip(frame, 1), recognizer) == [Finding.MIRRORED]


def test_mirroring_is_detected_from_a_marker_on_an_empty_table():
    frame = cv2.flip(render_marker_table({1: arrange_markers(3)[1]}), 1)
    assert check_image_quality(frame, Recognizer("tiles")) == [Finding.MIRRORED, Finding.NO_PIECES]


def test_far_and_dark_seats_are_named(frame_and_recognizer):
    frame, recognizer = frame_and_recognizer
    pieces = recognize_pieces(recognizer, frame)
    halves = (((x, 0.1), (x + 0.2, 0.1), (x + 0.2, 0.9), (x, 0.9)) for x in (0.02, 0.78))
    layout = Layout(seats=tuple(Seat(pieces=polygon) for polygon in halves))
    assert check_seats(frame, pieces, layout, recognizer.piece_type) == ([], [])
    shaded = (frame * np.where(np.arange(1920) < 500, 0.15, 1)[:, None]).astype(np.uint8)
    assert check_seats(shaded, pieces, layout, recognizer.piece_type) == ([], [1])

    def shrink_toward_right(piece):
        center, size = get_box_center(piece.box), 56 - 50 * piece.box[0] / 1920
        return replace(piece, box=(*center - size / 2, *center + size / 2))

    assert check_seats(frame, list(map(shrink_toward_right, pieces)), layout, recognizer.piece_type) == ([2], [])
