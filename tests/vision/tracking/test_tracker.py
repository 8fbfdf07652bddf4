"""The tracker, the outlines and the face counter, on synthetic reads."""

import numpy as np
import pytest

from assistant.vision.config import TrackingConfig
from assistant.vision.observation import BACK
from assistant.vision.recognition import Classification
from assistant.vision.tracking.appearance import Appearance, OutlineEstimator
from assistant.vision.tracking.face_counter import FaceCounter
from assistant.vision.tracking.tracker import PieceRead, Tracker

SIX, NINE = {"6H": 0.99, "9H": 0.01}, {"9H": 0.99, "6H": 0.01}


def add_reads(tracker, *reads, position=0j, is_still=True):
    for probabilities in reads:
        read = PieceRead(position, probabilities, None)
        (match,) = tracker.match_reads([read], tracker.tracks)
        track = tracker.add_read(match, read, 0, is_still=is_still)
    return track


@pytest.fixture
def tracker():
    return Tracker(TrackingConfig())


def test_two_agreeing_reads_confirm_a_track_and_one_does_not(tracker):
    assert not add_reads(tracker, SIX).is_confirmed
    track = add_reads(tracker, SIX)
    assert (track.face, track.is_confirmed, track.is_confident) == ("6H", True, True)


def test_alternating_faces_are_not_confident(tracker):
    assert not any(add_reads(tracker, read).is_confident for read in (SIX, NINE, SIX, NINE, SIX, NINE))
    assert len(tracker.tracks) == 1


def test_moving_piece_is_never_confirmed(tracker):
    assert not add_reads(tracker, *[SIX] * 8, is_still=False).is_confirmed


def test_later_reads_revise_the_face_of_the_same_track(tracker):
    first = add_reads(tracker, SIX, SIX)
    assert add_reads(tracker, *[{"9H": 0.88, "6H": 0.02}] * 6) is first
    assert first.face == "9H"


@pytest.mark.parametrize("first", [SIX, {BACK: 1}])
def test_another_face_on_changed_pixels_is_a_new_track(tracker, first):
    track = add_reads(tracker, first, first)
    track.has_changed = True
    assert add_reads(tracker, NINE) is not track


def test_track_is_removed_after_the_timeout_unless_it_is_seen(tracker):
    track = add_reads(tracker, SIX, SIX)
    tracker.mark_missed([track], 1.0)
    tracker.mark_seen(track, 1.1)
    for time, expected_count in ((1.2, 1), (1.3, 1), (1.4, 0)):
        tracker.mark_missed([track], time)
        assert len(tracker.tracks) == expected_count


def test_nearest_pairs_are_matched_first(tracker):
    tracks = [add_reads(tracker, {"2m": 1}, position=x) for x in (0, 0.3)]
    reads = [PieceRead(x, {"2m": 1}, None) for x in (0.18, 0.28)]
    assert tracker.match_reads(reads, tracks) == tracks


def create_index(x, y, up):
    return Classification((x - 6, y - 15, x + 6, y + 15), "6H", 0.99, True, np.zeros(54), (0, up), 0.9)


def test_card_center_lies_between_opposite_indices_and_is_then_learned():
    estimator, indices = OutlineEstimator("cards"), (create_index(100, 100, -1), create_index(160, 205, 1))
    card = Classification(**vars(indices[0]) | {"parts": indices})
    assert estimator.add_outline(card).outline.mean(0) == pytest.approx((130, 152.5))
    assert estimator.add_outline(create_index(400, 100, -1)).outline.mean(0) == pytest.approx((430, 152.5))


def test_appearance_follows_the_camera():
    appearance = Appearance(np.array([(0.0, 0), (50, 0), (50, 70), (0, 70)]), (2, 2, 10, 20), np.zeros((0, 4)))
    appearance.follow_camera(np.array([[1, 0, 30], [0, 1, -10], [0, 0, 1.0]]))
    assert (appearance.center, appearance.anchor_box) == (pytest.approx((55, 25)), pytest.approx((32, -8, 40, 10)))


def count_faces(*frames):
    counter = FaceCounter("tiles")
    for faces in frames:
        counter.update(faces)
    return sorted(counter.seen)


def test_moved_tile_counts_once_and_the_inventory_is_a_limit():
    assert count_faces(["2m"], [], ["2m"], ["2m", "2m"], ["2m"]) == ["2m"]
    assert count_faces(*[["2m"] * 5 + ["0p"] * 2] * 2) == ["0p"] + ["2m"] * 4
