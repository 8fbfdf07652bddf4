"""The live pipeline with the real networks, on pieces that are pasted onto a cloth."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from assistant.rules.game import Game
from assistant.simulate.faces import render_back, render_face
from assistant.simulate.scenes.canvas import create_rectangle, paste_face
from assistant.simulate.video import Simulation
from assistant.vision.calibration.empty_table import load_empty_table, save_empty_table
from assistant.vision.calibration.layout import Layout, Seat, load_layout
from assistant.vision.calibration.table_plane import TablePlane
from assistant.vision.capture.sources import Frame, open_source
from assistant.vision.observation import BACK, UNREAD
from assistant.vision.pipeline import FRAME_INTERVAL_SECONDS, Pipeline
from assistant.vision.recognition import Recognizer
from assistant.vision.recognition.types import Detection, DetectionKind

LEFT, RIGHT = (((x, 0.1), (x + 0.4, 0.1), (x + 0.4, 0.9), (x, 0.9)) for x in (0.05, 0.55))
LAYOUT = Layout(seats=(Seat(pieces=LEFT), Seat(pieces=RIGHT)))
GRAIN = cv2.merge([cv2.resize(np.random.default_rng(1).integers(0, 24, (135, 240), np.uint8), (1920, 1080))] * 3)
GREEN, RED, WHITE, SKIN = (50, 100, 30), (20, 15, 190), (215, 220, 220), (120, 160, 215)
CLOTH = cv2.add(np.full_like(GRAIN, GREEN), GRAIN)
THREE_CARDS = ("7H", 740, 400), ("KS", 1300, 700), ("3D", 200, 200)


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer("cards")


def render_cards(*cards, arm=None, arm_color=SKIN, cloth=GREEN):
    frame = cv2.add(np.full_like(GRAIN, cloth), GRAIN)
    for face, x, y in cards:
        image = render_face(face) if isinstance(face, str) else face
        frame[y : y + 140, x : x + 100] = cv2.resize(image, (100, 140), interpolation=cv2.INTER_AREA)
    if arm:
        cv2.line(frame, (arm[0], 1200), arm, arm_color, 190)
    return frame


def render_tiles(*tiles):
    frame = CLOTH.copy()
    for face, x in tiles:
        image = render_back("tiles") if face == BACK else render_face(face)
        paste_face(frame, image, create_rectangle(x, 400, x + 40, 454), 0.4, 0.1)
    return frame


class FakeCamera:
    def __init__(self, recognizer, layout=LAYOUT, **options):
        self.pipeline, self.time = Pipeline(recognizer, layout, **options), 0.0

    def show_frame(self, frame, seconds=1.0):
        for _ in range(round(seconds * 10)):
            self.time += 0.1
            observation = self.pipeline.process_frame(Frame(frame, self.time))
        return observation


def get_zones(observation):
    return {piece.face: piece.zones for piece in observation.pieces}


@pytest.mark.parametrize("cloth", [GREEN, RED, WHITE])
def test_pieces_get_zones_and_are_removed_by_the_sweep(recognizer, cloth):
    camera = FakeCamera(recognizer)
    camera.show_frame(render_cards(cloth=cloth), 0.2)
    cards = ("7H", 300, 400), ("KS", 1300, 400), (render_back("cards"), 1500, 400)
    assert get_zones(camera.show_frame(render_cards(*cards, cloth=cloth))) == {"7H": (1,), "KS": (2,), BACK: (2,)}
    observation = camera.show_frame(render_cards(cloth=cloth))
    assert (observation.pieces, sorted(observation.seen)) == ((), ["7H", "KS"])


def test_red_cloth_between_black_bars_is_not_an_occluder(recognizer):
    def add_bars(frame):
        frame[:, :240] = frame[:, -240:] = 0
        return frame

    camera = FakeCamera(recognizer, None)
    for x in range(300, 900, 60):
        camera.show_frame(add_bars(render_cards(arm=(x, 400), cloth=RED)), 0.1)
    assert camera.show_frame(add_bars(render_cards(("7H", 700, 400), cloth=RED))).seen == ("7H",)


def test_occluded_card_keeps_its_track_and_a_new_one_is_dated_back(recognizer):
    camera, cards = FakeCamera(recognizer), [("7H", 300, 400), ("2C", 300, 600)]
    (before,) = camera.show_frame(render_cards(cards[0])).pieces
    for index in range(20):
        observation = camera.show_frame(render_cards(*cards, arm=(350 + 3 * (index % 2), 380)), 0.1)
        assert ([piece.id for piece in observation.pieces], observation.occluded_zones) == ([before.id], {1})
    old, new = sorted(camera.show_frame(render_cards(*cards)).pieces, key=lambda piece: piece.first_present_time)
    assert (old.id, new.face) == (before.id, "2C")
    assert (new.last_absent_time, new.first_present_time) == pytest.approx((1.0, 3.1))


@pytest.mark.parametrize("arm_color", [SKIN, (40, 50, 80), (200, 90, 40)])
def test_card_under_a_resting_arm_of_any_color_is_kept(recognizer, arm_color):
    camera, card = FakeCamera(recognizer), ("7H", 300, 400)
    (before,) = camera.show_frame(render_cards(card)).pieces
    for y in range(980, 370, -100):
        camera.show_frame(render_cards(card, arm=(350, y), arm_color=arm_color), 0.1)
    observation = camera.show_frame(render_cards(card, arm=(350, 380), arm_color=arm_color), 6)
    assert ([piece.id for piece in observation.pieces], observation.occluded_zones) == ([before.id], {1})


def test_back_remains_while_a_strip_shows_beside_the_card_laid_on_it(recognizer):
    camera, back = FakeCamera(recognizer), (render_back("cards"), 300, 400)
    camera.show_frame(CLOTH, 0.2)
    camera.show_frame(render_cards(back))
    assert get_zones(camera.show_frame(render_cards(back, ("7H", 326, 400)), 3)) == {BACK: (1,), "7H": (1,)}
    assert get_zones(camera.show_frame(render_cards(("7H", 326, 400)), 2)) == {"7H": (1,)}


def test_card_remains_when_another_is_laid_over_its_index(recognizer):
    camera, cards = FakeCamera(recognizer), [("JH", 360, 400), ("6D", 395, 400)]
    camera.show_frame(CLOTH, 0.2)
    for count in (1, 2):
        camera.show_frame(render_cards(*cards[:count]))
    assert set(get_zones(camera.show_frame(render_cards(*cards, ("3C", 290, 400)), 2))) == {"JH", "6D", "3C"}
    assert camera.show_frame(CLOTH, 2).pieces == ()


def test_card_that_trembles_in_a_hand_is_never_reported(recognizer):
    camera = FakeCamera(recognizer)
    for index in range(20):
        assert not camera.show_frame(render_cards(("KS", 1300, 700), ("7H", 300, 400 + index % 2)), 0.1).seen[1:]
    assert camera.show_frame(render_cards(("KS", 1300, 700), ("7H", 300, 400))).seen == ("KS", "7H")


def test_unchanged_table_is_not_searched(recognizer, monkeypatch):
    camera, frame = FakeCamera(recognizer), render_cards(("7H", 300, 400))
    camera.show_frame(frame)
    monkeypatch.setattr(recognizer, "detect", lambda *_: pytest.fail("searched"))
    assert get_zones(camera.show_frame(cv2.convertScaleAbs(frame, alpha=0.93))) == {"7H": (1,)}


@pytest.mark.parametrize("cloth", [GREEN, WHITE])
def test_unreadable_card_is_reported_and_chips_are_not(recognizer, cloth):
    camera, unreadable = FakeCamera(recognizer), np.full((140, 100, 3), 245, np.uint8)
    for y in range(6, 140, 16):
        cv2.line(unreadable, (5, y), (95, y), (30, 30, 30), 5)
    camera.show_frame(render_cards(("7H", 300, 400), cloth=cloth))
    frame = render_cards(("7H", 300, 400), (unreadable, 1300, 400), cloth=cloth)
    for x in (500, 548, 596):
        cv2.circle(frame, (x, 700), 24, (240, 240, 240), -1)
    assert get_zones(camera.show_frame(frame, 2.5)) == {"7H": (1,), UNREAD: (2,)}
    assert get_zones(camera.show_frame(render_cards(("7H", 300, 400), cloth=cloth), 1.5)) == {"7H": (1,)}


def test_card_printed_on_the_empty_table_is_not_a_piece(recognizer):
    printed = ("AS", 1300, 300)
    save_empty_table(LAYOUT, render_cards(printed))
    camera = FakeCamera(recognizer, empty_frame=load_empty_table(LAYOUT))
    moved_frame = np.roll(render_cards(printed, ("7H", 740, 400)), (20, 230), (0, 1))
    assert get_zones(FakeCamera(recognizer).show_frame(moved_frame))["AS"] == (2,)
    assert get_zones(camera.show_frame(moved_frame)) == {"7H": (1,)}  # the zones follow the moved camera too


def test_empty_table_of_another_room_is_ignored(recognizer):
    camera = FakeCamera(recognizer, empty_frame=cv2.flip(render_cards(cloth=RED), -1))
    assert get_zones(camera.show_frame(render_cards(("7H", 300, 400)), 3)) == {"7H": (1,)}


def test_positions_survive_a_camera_bump(recognizer):
    camera, frame = FakeCamera(recognizer), render_cards(*THREE_CARDS)
    before = {piece.id: piece.position for piece in camera.show_frame(frame, 2).pieces}
    after = {piece.id: piece.position for piece in camera.show_frame(np.roll(frame, (12, 36), (0, 1)), 2).pieces}
    assert len(before) == 3
    assert after == pytest.approx(before, abs=0.05)


def add_vibration(frame, index):
    shift = np.array([[1, 0, 1.5 * np.sin(1.3 * index)], [0, 1, 1.2 * np.cos(0.9 * index)]])
    return cv2.warpAffine(frame, shift, (1920, 1080), borderMode=cv2.BORDER_REPLICATE)


def add_noise(frame, index):
    noise = np.random.default_rng(index).integers(0, 30, (540, 960, 3), np.uint8)
    return cv2.addWeighted(frame, 0.6, cv2.resize(noise, (1920, 1080)), 1, -15)


def add_flicker(frame, index):
    gains = 1 + 0.12 * np.sin(np.arange(1080) / 55 + 2.1 * index)
    return (frame * gains[:, None, None]).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("degrade_frame", [add_vibration, add_noise, add_flicker])
def test_card_is_confirmed_in_degraded_video(recognizer, degrade_frame):
    camera, cards = FakeCamera(recognizer), [("KS", 1300, 700), ("3D", 200, 200), ("7H", 640, 400)]
    for index in range(16):
        observation = camera.show_frame(degrade_frame(render_cards(*cards[: 2 + (index > 10)]), index), 0.1)
    assert (sorted(observation.seen), observation.occluded_zones) == (["3D", "7H", "KS"], set())


def test_turned_camera_is_lost_and_covered_one_is_dark(recognizer):
    camera, frame = FakeCamera(recognizer), render_cards(*THREE_CARDS)
    camera.show_frame(frame, 2)
    assert camera.show_frame(np.zeros_like(frame), 0.1).is_dark
    assert camera.show_frame(cv2.flip(CLOTH, -1), 3).is_lost
    assert len(camera.show_frame(frame).pieces) == 3


def test_sweep_of_a_blank_cloth_does_not_lose_the_camera(recognizer):
    camera, frame = FakeCamera(recognizer), render_cards(*THREE_CARDS)
    blank = np.full_like(frame, GREEN) + 12
    camera.show_frame(np.where(frame == CLOTH, blank, frame), 2)
    observation = camera.show_frame(blank, 4)
    assert (observation.is_available, observation.pieces) == (True, ())


def test_handheld_camera_counts_each_card_once(recognizer):
    camera, frame = FakeCamera(recognizer, None), render_cards(("7H", 200, 400), ("KS", 900, 500), ("3D", 1600, 300))
    for left in (*range(0, 960, 60), *range(960, 0, -60)):
        observation = camera.show_frame(frame[200:740, left : left + 960].copy(), 0.1)
    assert sorted(observation.seen) == ["3D", "7H", "KS"]


def test_card_swapped_during_camera_movement_is_read_again(recognizer):
    camera = FakeCamera(recognizer, None)
    for face, left in (("7H", 0), ("8H", 12)):
        observation = camera.show_frame(render_cards((face, 400, 400))[200:740, left : left + 960].copy())
    assert observation.seen == ("7H", "8H")


class RecognizerWithoutSixOfBamboo(Recognizer):
    def classify(self, *arguments):
        return [result for result in super().classify(*arguments) if result.face != "6s"]


@pytest.mark.parametrize("x", [300, 301, 302, 303])
def test_missed_tile_between_two_neighbors_is_reported_as_unread(x):
    frame, camera = CLOTH.copy(), FakeCamera(RecognizerWithoutSixOfBamboo("tiles"))
    row = np.hstack([render_face(face) for face in ("3m", "6s", "7z")])
    frame[400:454, x : x + 120] = cv2.resize(row, (120, 54), interpolation=cv2.INTER_AREA)
    assert get_zones(camera.show_frame(frame, 2.5)) == {"3m": (1,), UNREAD: (1,), "7z": (1,)}


class RecognizerThatFindsHalves(Recognizer):
    def detect(self, image, *arguments):
        detections = super().detect(image, *arguments)
        return detections + [
            Detection((x1, top, x2, top + (y2 - y1) / 2), DetectionKind.TILE_FACE, 0.75)
            for x1, y1, x2, y2 in (result.box for result in self.classify(image, detections) if result.face == "4p")
            for top in (y1, (y1 + y2) / 2)
        ]


def test_halves_of_a_tile_are_not_tiles_and_two_whole_tiles_are():
    frame = render_tiles(("7z", 300), ("4p", 600), ("2p", 800), ("2p", 842))
    pieces = FakeCamera(RecognizerThatFindsHalves("tiles")).show_frame(frame, 2.5).pieces
    assert sorted((piece.face, piece.is_confident) for piece in pieces) == [
        (face, True) for face in ("2p", "2p", "4p", "7z")
    ]


class RecognizerThatDetectsNoBlank(Recognizer):
    def detect(self, image, *arguments):
        detections = super().detect(image, *arguments)
        return [d for d in detections if [result.face for result in self.classify(image, [d])] == ["7z"]]


@pytest.mark.parametrize("is_after_sweep", [False, True])
def test_blank_tile_that_the_detector_misses_is_found_by_its_color(is_after_sweep):
    camera = FakeCamera(RecognizerThatDetectsNoBlank("tiles"))
    camera.show_frame(render_tiles(("7z", 300)))
    if is_after_sweep:
        camera.show_frame(CLOTH)
    frame = render_tiles(*[("7z", 300)] * (not is_after_sweep), ("5z", 1300))
    assert get_zones(camera.show_frame(frame, 1.5))["5z"] == (2,)


def test_tile_turned_up_after_a_peek_arrives_after_its_back_was_last_seen():
    camera = FakeCamera(Recognizer("tiles"))
    camera.show_frame(render_tiles(("7z", 1300), (BACK, 330)), 4)
    camera.show_frame(render_tiles(("7z", 1300), (BACK, 300)), 2)
    (tile,) = (
        piece for piece in camera.show_frame(render_tiles(("7z", 1300), ("9p", 300))).pieces if piece.face == "9p"
    )
    assert tile.last_absent_time == pytest.approx(6, abs=0.15)


class RecognizerWithStandingPose(Recognizer):
    def classify(self, *arguments):
        pose = np.array([0.5, 0, 0, 0.9])
        return [replace(tile, pose=pose) if tile.face == "9p" else tile for tile in super().classify(*arguments)]


@pytest.mark.parametrize(("recognizer_type", "expected"), [(Recognizer, "9p"), (RecognizerWithStandingPose, BACK)])
def test_tile_that_is_stood_up_beside_its_position_remains_a_back(recognizer_type, expected):
    camera = FakeCamera(recognizer_type("tiles"))
    camera.show_frame(render_tiles(("7z", 1300), (BACK, 300)))
    observation = camera.show_frame(render_tiles(("7z", 1300), ("9p", 400)), 4)
    assert get_zones(observation) == {"7z": (2,), expected: (1,)}
    assert ("9p" in observation.seen) == (expected == "9p")


def test_simulated_standing_tile_is_told_from_the_flat_ones():
    recognizer, plane, verdicts = Recognizer("tiles"), TablePlane(1920, 1080), set()
    simulation = Simulation(Game.TOPPAN, 14, 4, 6, conditions=["slant_40"])
    for peek in (peek for peek in simulation.peeks if peek.is_on_edge):
        frame = simulation.render_frame((peek.start_time + peek.end_time) / 2)
        for tile in recognizer.read_pieces(frame, recognizer.detect(frame, 0.7)):
            if tile.is_confident and tile.face != BACK and tile.box[1] > 700:  # the near seats, without the used pile
                shown = (piece for piece in simulation.public_pieces if piece.landing_time < peek.end_time)
                is_public = any(piece.face == tile.face and piece.deal_number == peek.deal_number for piece in shown)
                verdicts.add((is_public, plane.measure_tilt(*tile.box[:2], tile.pose) > 1))
    assert verdicts == {(True, False), (False, True)}


def read_seen_faces(recognizer, path, layout=None):
    source, pipeline = open_source(str(path)), Pipeline(recognizer, layout)
    while frame := source.read_frame(FRAME_INTERVAL_SECONDS):
        observation = pipeline.process_frame(frame)
    return set(observation.seen)


def test_real_clips_give_every_labeled_card_and_no_other(recognizer, shared):
    directory = shared / "data" / "video" / "dexholdem"
    for row in map(json.loads, (directory / "labels.jsonl").read_text().splitlines()):
        assert read_seen_faces(recognizer, directory / row["video"]) - set(row.get("glimpsed", ())) == set(row["cards"])


def test_reported_flicker_clip(recognizer, shared):
    directory = shared / "data" / "reports"
    faces = read_seen_faces(recognizer, directory / "banding-25.mp4", load_layout(directory / "three-seats.toml"))
    assert faces == {"7H", "7S", "QD", "QC", "10D", "4C", "AS", "3H"}
