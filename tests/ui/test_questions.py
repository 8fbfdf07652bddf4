"""The window's handling of the referee, with synthetic observations."""

from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from assistant.paths import get_user_directory
from assistant.referee.questions import QuestionKind
from assistant.replay.scenario import read_scenario
from assistant.replay.scenario_runner import run_scenario
from assistant.vision.observation import Observation, TrackedPiece

CROP = np.full((40, 30, 3), (255, 0, 255), np.uint8)


class FakeTable:
    """Each seat's pieces are in a row, and every piece is detected in every view."""

    def __init__(self, driver):
        self.driver, self.time, self.pieces, self.chips, self.ids = driver, 0.0, [], {}, count(1)
        driver.session.set_camera_active(True)

    def add_piece(self, seat, face, *, alternatives=(), wait_seconds=1, position=None):
        position = position or complex(2 + 1.2 * sum(piece.zones == (seat,) for piece in self.pieces), 3 * seat)
        probabilities = {name: 1 / len(alternatives) for name in alternatives}
        times = self.time, self.time + 0.25, self.time + 0.25
        self.pieces.append(
            TrackedPiece(next(self.ids), face, not alternatives, probabilities, position, (seat,), *times, CROP)
        )
        self.advance_time(wait_seconds)

    def turn_up(self, seat, face):
        self.pieces.remove(back := next(p for p in self.pieces if p.is_back and p.zones == (seat,)))
        self.add_piece(seat, face, position=back.position)

    def advance_time(self, seconds):
        for _ in range(round(seconds * 4)):
            self.time += 0.25
            pieces = tuple(replace(piece, last_seen_time=self.time) for piece in self.pieces)
            self.driver.session.process_observation(Observation(self.time, pieces, chips=dict(self.chips)))


@pytest.fixture
def fake_table(driver):
    """Aki has dealt, and shows a five."""
    driver.start_night()
    fake_table = FakeTable(driver)
    driver.type_keys("Enter")
    for seat, face in ((2, "back"), (3, "back"), (1, "5H")):
        fake_table.add_piece(seat, face)
    assert driver.seats["Aki"].pieces == ("5H",)
    return fake_table


def finish_hand(fake_table):
    """Both players bet 1, and Ben is challenged with a hidden 2."""
    fake_table.driver.type_keys("Enter Enter")
    fake_table.turn_up(2, "2S")
    fake_table.advance_time(4)


@pytest.fixture
def ambiguous_table(fake_table, driver):
    fake_table.add_piece(2, "6D", alternatives=("6D", "8D"))
    finish_hand(fake_table)
    assert driver.prompt.headline == "Which piece does Ben have here?"
    return fake_table


def is_crop_shown(driver):
    image = driver.window.grab().toImage()
    return any(image.pixelColor(1200, y).name() == "#ff00ff" for y in range(0, image.height(), 10))


def test_question_shows_crop_and_is_answered_by_one_key(ambiguous_table, driver):
    saved_crops = []
    driver.session.on_crop_corrected = lambda crop, face: saved_crops.append(face)
    assert is_crop_shown(driver)
    driver.type_keys("u")
    assert driver.seats["Ben"].pieces == ("2S", "8D")
    assert saved_crops == ["8D"]
    assert not is_crop_shown(driver)


def test_unlisted_answer_can_be_typed(ambiguous_table, driver):
    driver.type_keys("3d")
    assert driver.seats["Ben"].pieces == ("2S", "3D")


def test_owner_question_is_answered_by_clicking_seat(fake_table, driver):
    fake_table.add_piece(2, "6C", wait_seconds=0, position=3.2 + 7.5j)
    fake_table.pieces[-1] = replace(fake_table.pieces[-1], zones=(2, 3))
    fake_table.advance_time(1)
    finish_hand(fake_table)
    assert driver.prompt.headline == "Whose piece is this 6♣?"
    driver.click_board("Chie")
    assert driver.seats["Chie"].pieces == ("?", "6C")


def test_enter_answers_no_question(ambiguous_table, driver):
    driver.type_keys("Enter Enter")
    assert driver.session.referee.question.kind is QuestionKind.FACE
    assert not driver.table.hands_played


def test_question_can_be_postponed(ambiguous_table, driver):
    driver.type_keys("Esc")
    ambiguous_table.advance_time(1)
    assert driver.prompt.tone == "plain"
    driver.type_keys("Esc")
    driver.click_action("6♦")
    assert driver.seats["Ben"].pieces == ("2S", "6D")


def test_question_is_deferred_during_partial_bet(fake_table, driver):
    driver.type_keys("1")
    fake_table.add_piece(2, "6D", alternatives=("6D", "8D"), wait_seconds=5)
    driver.type_keys("0 Enter")
    assert driver.table.hand.get_holding("Ben").bet == 10


def test_partial_bet_survives_turn_change(fake_table, driver):
    driver.type_keys("1")
    fake_table.add_piece(3, "2C")
    assert driver.prompt.turn == "Chie"
    driver.type_keys("0 Enter")
    assert driver.table.hand.get_holding("Ben").bet == 10


def test_bet_typed_before_the_deal_is_seen_changes_no_ante(driver):
    driver.start_night()
    FakeTable(driver)
    driver.type_keys("Enter 5 Enter")
    assert (driver.table.antes, driver.table.hand) == ({"Ben": 1, "Chie": 1}, None)
    driver.type_keys("Tab")
    assert driver.table.hand


def test_second_enter_after_late_antes_places_no_bet(driver):
    driver.start_night()
    fake_table = FakeTable(driver)
    for seat, face in ((2, "back"), (3, "back"), (1, "5H")):
        fake_table.add_piece(seat, face)
    driver.type_keys("Enter Enter")
    assert driver.table.hand.get_holding("Ben").bet is None
    fake_table.advance_time(1.5)
    driver.type_keys("Enter")
    assert driver.table.hand.get_holding("Ben").bet == 1


def test_extra_enter_does_not_challenge(fake_table, driver):
    driver.type_keys("Enter Enter Enter")
    assert driver.table.hand.challenge_count == 0
    driver.type_keys("c")
    assert driver.table.hand.challenge_count == 1


def test_accidental_key_does_not_block_settlement(fake_table, driver):
    driver.type_keys("Enter Enter 2 Enter")
    fake_table.turn_up(2, "7S")
    fake_table.pieces.clear()
    fake_table.advance_time(8)
    assert driver.table.balances["Ben"] == 2


def test_piece_typed_at_bet_prompt_does_not_become_amount(fake_table, driver):
    driver.type_keys("7d")
    assert driver.session.error
    driver.type_keys("Enter")
    assert driver.table.hand.get_holding("Ben").bet == 1


def test_missed_piece_is_added_out_of_turn(fake_table, driver):
    fake_table.add_piece(3, "2C")
    driver.type_keys("Tab ← 7")
    fake_table.add_piece(3, "3C")
    driver.type_keys("d")
    fake_table.advance_time(5)
    assert (driver.seats["Ben"].pieces, driver.seats["Chie"].pieces) == (("?", "7D"), ("?", "2C", "3C"))


def test_correction_keeps_concurrent_camera_entries(fake_table, driver):
    fake_table.add_piece(2, "6D")
    driver.type_keys("e 8")
    fake_table.add_piece(2, "AC")
    driver.type_keys("d")
    assert driver.seats["Ben"].pieces == ("?", "8D", "AC")


def test_corrected_face_persists_and_crop_is_saved(fake_table, driver):
    saved_crops = []
    driver.session.on_crop_corrected = lambda crop, face: saved_crops.append((crop is CROP, face))
    fake_table.add_piece(2, "6D")
    driver.type_keys("e 8d")
    fake_table.advance_time(5)
    assert driver.seats["Ben"].pieces == ("?", "8D")
    assert saved_crops == [(True, "8D")]


def test_counted_chips_are_proposed_as_bet(fake_table, driver):
    fake_table.chips = {2: (2, 1)}
    fake_table.advance_time(1)
    assert driver.seats["Ben"].stake == "Ante 1 + bet 7?"
    driver.type_keys("Enter")
    assert driver.table.hand.get_holding("Ben").bet == 7


def test_one_key_accepts_all_proposed_bets(fake_table, driver):
    fake_table.chips = {2: (2, 1), 3: (3, 0)}
    fake_table.advance_time(1)
    driver.type_keys("z")
    assert [player.bet for player in driver.table.hand.players] == [7, 3]


def test_camera_settled_hand_is_shown_until_next_input(fake_table, driver, get_painted_texts):
    driver.type_keys("Enter Enter")
    fake_table.turn_up(2, "7S")
    fake_table.pieces.clear()
    fake_table.advance_time(8)
    assert driver.table.balances == {"Aki": -2, "Ben": 2, "Chie": 0}
    assert "Hand 1: pay" in get_painted_texts(driver.window)
    driver.type_keys("→")
    assert "Hand 1: pay" not in get_painted_texts(driver.window)
    assert driver.seats["Aki"].stake == "Ante 1"


def test_entries_of_one_view_are_flushed_once_before_display(driver):
    driver.start_night()
    fake_table, steps = FakeTable(driver), []
    driver.type_keys("Enter")
    driver.session.night._store._db.set_trace_callback(steps.append)
    driver.session.listeners.append(lambda: steps.append("shown"))
    for seat, face in ((2, "back"), (3, "back"), (1, "5H")):
        fake_table.add_piece(seat, face, wait_seconds=0)
    fake_table.advance_time(0.25)
    steps = [step for step in steps if not step.startswith("SELECT")]
    assert steps[-3:] == ["PRAGMA synchronous = FULL", "PRAGMA user_version = 2", "shown"]
    assert steps.count("PRAGMA synchronous = FULL") == steps.count("shown") == 1
    assert sum(step.startswith("INSERT INTO entries") for step in steps) == 2


def test_keyboard_enters_pieces_while_camera_is_lost(fake_table, driver):
    driver.session.set_camera_active(False)
    driver.type_keys("3c")
    driver.session.set_camera_active(True)
    fake_table.add_piece(2, "3C", wait_seconds=5)
    fake_table.add_piece(3, "4C")
    assert (driver.seats["Ben"].pieces, driver.seats["Chie"].pieces) == (("?", "3C"), ("?", "4C"))


def test_counted_bets_are_confirmed_after_the_sweep_and_the_rest_is_asked(fake_table, driver):
    fake_table.chips = {2: (2, 1)}
    fake_table.advance_time(3)
    fake_table.turn_up(2, "7S")
    fake_table.advance_time(4)
    fake_table.pieces.clear()
    fake_table.chips = {}
    fake_table.advance_time(20)
    assert (driver.prompt.headline, driver.prompt.amount.value) == ("Ben bets", 7)
    driver.type_keys("y Enter")
    fake_table.advance_time(4)
    assert driver.table.balances == {"Aki": -8, "Ben": 8, "Chie": 0}


def test_revised_settlement_is_announced_with_the_amounts(fake_table, driver):
    fake_table.add_piece(2, "6D")
    finish_hand(fake_table)
    assert driver.table.balances["Ben"] == 2
    fake_table.pieces = [replace(piece, face="9D") if piece.face == "6D" else piece for piece in fake_table.pieces]
    fake_table.advance_time(5)
    assert driver.table.balances["Ben"] == -2
    assert driver.session.notice == "Hand 1 changed: Ben +2 → −2, Aki −2 → +2"


def test_piece_that_is_typed_after_the_camera_entered_it_counts_once(fake_table, driver):
    fake_table.add_piece(2, "6D")
    driver.type_keys("Tab 6d")
    assert (driver.seats["Ben"].pieces, driver.session.notice) == (("?", "6D"), "6♦ is already counted")


def test_report_is_saved_with_one_command_and_can_be_replayed(fake_table, driver):
    finish_hand(fake_table)
    driver.window.commands["report"].callback()
    (path,) = get_user_directory("reports").iterdir()
    assert str(path) in driver.session.notice
    assert "Ben" not in path.read_text()
    assert run_scenario(read_scenario(path)).paid == [{"P1": -2, "P2": 0, "dealer": 2}]
