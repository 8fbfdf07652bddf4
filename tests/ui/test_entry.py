"""Keys and clicks at the table."""

from random import Random

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QInputMethodEvent, QKeyEvent
from PySide6.QtWidgets import QApplication

from assistant.errors import StorageError
from assistant.night.table import Step
from assistant.presentation.prompt import ENTER
from assistant.rules.game import Game


@pytest.fixture
def kyutenhan_driver(driver):
    """Ben's turn, against the dealer's five."""
    driver.start_night()
    driver.type_keys("Enter 5h")
    return driver


@pytest.fixture
def toppan_driver(driver):
    """Chie has bet 300, with the fives as dora."""
    driver.start_night("toppan")
    driver.type_keys("Enter Enter 4m Enter 300 Enter")
    return driver


@pytest.mark.parametrize("text", ["3c", "3C", "３ｃ", "あそ", "ｱｿ"])
def test_piece_keys_work_in_every_input_mode(kyutenhan_driver, text):
    for character in text:
        QApplication.sendEvent(
            kyutenhan_driver.window.focusWidget(), QKeyEvent(QEvent.Type.KeyPress, 0, Qt.NoModifier, character)
        )
    assert kyutenhan_driver.seats["Ben"].pieces == ("?", "3C")


def test_ime_is_disabled_but_committed_text_is_accepted(kyutenhan_driver):
    focused = kyutenhan_driver.window.focusWidget()
    assert not focused.testAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)
    event = QInputMethodEvent()
    event.setCommitString("１０ｄ")
    QApplication.sendEvent(focused, event)
    assert kyutenhan_driver.seats["Ben"].pieces == ("?", "10D")


def test_auto_repeat_is_ignored(kyutenhan_driver):
    kyutenhan_driver.type_keys("Enter")
    repeat_event = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_Return, Qt.NoModifier, "", True)
    QApplication.sendEvent(kyutenhan_driver.window.focusWidget(), repeat_event)
    assert kyutenhan_driver.prompt.headline == "Chie hits or stands"


def test_enter_keeps_partly_typed_piece(toppan_driver):
    toppan_driver.type_keys("3 Enter p")
    assert toppan_driver.seats["Chie"].pieces == ("?", "3p")


def test_seen_tile_is_disabled_and_rejected(toppan_driver):
    toppan_driver.type_keys("0m 0")
    buttons = toppan_driver.window.page.action_bar.visible_buttons
    assert [button.accessibleName() for button in buttons if not button.isEnabled()] == ["red 5m"]
    toppan_driver.type_keys("m")
    assert toppan_driver.session.notice == "There is only one red 5m"
    assert toppan_driver.seats["Chie"].pieces == ("?", "0m")


def test_suit_of_a_seen_card_is_rejected_and_the_rank_stays(kyutenhan_driver):
    kyutenhan_driver.type_keys("5h")
    assert kyutenhan_driver.session.notice == "5♥ appears twice"
    assert kyutenhan_driver.seats["Ben"].pieces == ("?", "5")


@pytest.mark.parametrize(
    ("keys", "expected"),
    [("3ak", "3 A K"), ("10", "10"), ("t", "10"), ("12", "A 2"), ("1s2", "AS 2"), ("1 Enter", "A"), ("3 Esc c", "3")],
)
def test_rank_alone_is_a_card(kyutenhan_driver, keys, expected):
    kyutenhan_driver.type_keys(keys)
    assert kyutenhan_driver.seats["Ben"].pieces == ("?", *expected.split())


def test_rank_and_suit_are_undone_together(kyutenhan_driver):
    kyutenhan_driver.type_keys("3c")
    kyutenhan_driver.press_shortcut("Ctrl+Z")
    assert kyutenhan_driver.seats["Ben"].pieces == ("?",)


@pytest.fixture
def challenging_driver(driver):
    """Twelve people. The dealer A holds a five, and every player stands on one card with a bet of 1."""
    driver.start_night(names="A B C D E F G H I J K L")
    driver.type_keys("Enter 5" + " Enter" * 22)
    return driver


@pytest.mark.parametrize(("keys", "name"), [("4c", "D"), ("4 Enter", "D"), ("0c", "J"), ("12c", "L"), ("34c", "D")])
def test_seat_number_and_c_challenge_that_seat(challenging_driver, keys, name):
    challenging_driver.type_keys(keys)
    hand = challenging_driver.table.hand
    assert ([player.name for player in hand.players if player.called_at], hand.draw_count) == ([name], 0)


def test_cursor_follows_the_last_challenge_and_its_result_is_shown(challenging_driver):
    challenging_driver.type_keys("4c 7 Enter 2")
    results = {name: (seat.status, seat.net) for name, seat in challenging_driver.seats.items() if seat.net is not None}
    assert results == {"D": ("Wins", 2), "E": ("Loses", -2)}
    assert challenging_driver.prompt.target == "F"


def test_number_of_a_challenged_seat_challenges_nobody(challenging_driver):
    challenging_driver.type_keys("4c 7 4c Enter")
    assert challenging_driver.table.hand.challenge_count == 1
    assert challenging_driver.prompt.detail == "Seat 4 cannot be challenged."


def test_enter_after_a_seat_number_challenges_instead_of_paying(kyutenhan_driver):
    kyutenhan_driver.type_keys("Enter Enter Enter Enter c 7 3 Enter")
    assert kyutenhan_driver.table.hand.challenge_count == 2


def test_toppan_seat_number_and_c_call_that_seat(toppan_driver):
    toppan_driver.type_keys("Enter Enter Enter r 6m 2c 7p")
    assert (toppan_driver.seats["Ben"].status, toppan_driver.seats["Ben"].net) == ("Wins", None)
    assert toppan_driver.table.hand.get_holding("Chie").called_at is None


def test_one_click_on_the_counter_enters_a_piece(kyutenhan_driver):
    kyutenhan_driver.click_board("QD")
    assert (kyutenhan_driver.seats["Ben"].pieces, kyutenhan_driver.seats["Ben"].total) == (("?", "QD"), "0.5")


def test_bet_over_the_limit_changes_nothing(kyutenhan_driver):
    kyutenhan_driver.type_keys("Enter Enter 11 Enter")
    assert kyutenhan_driver.session.notice == "Ben's bet is over the limit of 10"
    assert kyutenhan_driver.table.hand.get_holding("Ben").bet is None


def test_default_bet_is_previous_bet(kyutenhan_driver):
    kyutenhan_driver.type_keys("Enter Enter 2 Enter 7 Enter c 2s Enter")
    kyutenhan_driver.type_keys("Enter 5h Enter Enter")
    assert [action.label for action in kyutenhan_driver.prompt.actions if action.is_primary] == ["Chie bets 7"]


def test_undo_and_redo_cross_a_settlement(kyutenhan_driver):
    kyutenhan_driver.type_keys("Enter Enter Enter Enter c 7s Enter")
    settled_balances = kyutenhan_driver.table.balances
    kyutenhan_driver.press_shortcut("Ctrl+Z")
    assert settled_balances["Ben"] == 2 and kyutenhan_driver.table.balances["Ben"] == 0
    kyutenhan_driver.press_shortcut("Ctrl+Shift+Z")
    assert kyutenhan_driver.table.balances == settled_balances


def test_earlier_card_is_corrected_by_keys(kyutenhan_driver):
    kyutenhan_driver.type_keys("3c 2d e ← 4c")
    assert kyutenhan_driver.seats["Ben"].pieces == ("?", "4C", "2D")


def test_piece_and_a_bet_are_corrected_by_clicks(toppan_driver):
    toppan_driver.type_keys("3p")
    toppan_driver.click_board("Chie 1")
    toppan_driver.click_action("East")
    toppan_driver.window.commands["correct"].callback()
    for key in ("←", "5", "00", "Bet 500"):
        toppan_driver.click_action(key)
    assert (toppan_driver.seats["Chie"].pieces, toppan_driver.seats["Chie"].stake) == (
        ("?", "1z"),
        "Ante 100 + bet 500",
    )


def test_missed_hit_is_inserted_after_bets_are_placed(kyutenhan_driver):
    kyutenhan_driver.type_keys("Enter Enter 2 Enter 3 Enter Tab → 4c")
    assert (kyutenhan_driver.seats["Ben"].pieces, kyutenhan_driver.seats["Ben"].stake) == (
        ("?", "4C"),
        "Ante 1 + bet 2",
    )


def test_missed_hit_is_inserted_before_a_nine(kyutenhan_driver):
    kyutenhan_driver.type_keys("9c Tab ← 4c")
    assert kyutenhan_driver.seats["Ben"].pieces == ("?", "4C", "9C")


def test_antes_and_sitting_out_are_corrected_in_mid_hand(kyutenhan_driver):
    kyutenhan_driver.type_keys("3c Enter e ← ← ← x")
    assert (
        kyutenhan_driver.seats["Chie"].status,
        kyutenhan_driver.prompt.headline,
        kyutenhan_driver.table.shoe.remaining_count,
    ) == (
        "Sits out",
        "Ben bets",
        49,
    )
    kyutenhan_driver.type_keys("e → x")
    assert kyutenhan_driver.session.notice == "Nobody would be left in the hand"
    kyutenhan_driver.type_keys("4 Enter 2 Enter c 6s Enter")
    assert kyutenhan_driver.table.balances == {"Aki": -6, "Ben": 6, "Chie": 0}


def test_sit_out_key_toggles(driver):
    driver.start_night()
    driver.type_keys("x ← x")
    assert driver.table.antes == {"Ben": 1}


def test_face_up_bust_prompts_for_hidden_tile(toppan_driver):
    toppan_driver.type_keys("6p 4s")
    assert toppan_driver.prompt.headline == "Chie hits or stands"
    toppan_driver.type_keys("2z 1m")
    assert (toppan_driver.seats["Chie"].pieces, toppan_driver.seats["Chie"].status) == (
        ("1m", "6p", "4s", "2z"),
        "Bust",
    )


def test_indicator_is_corrected_in_mid_hand(toppan_driver):
    toppan_driver.type_keys("0p")
    assert toppan_driver.seats["Chie"].multiplier == 4
    toppan_driver.type_keys("d 1z")
    assert toppan_driver.seats["Chie"].multiplier == 2


def test_misdeal_returns_the_stakes_and_keeps_what_was_seen(toppan_driver):
    toppan_driver.type_keys("3p")
    toppan_driver.press_shortcut("Ctrl+X")
    assert not toppan_driver.table.hand and not any(toppan_driver.table.balances.values())
    assert "3p" in toppan_driver.table.shoe.seen


@pytest.mark.parametrize(("step", "key"), [(Step.SHUFFLE, "x"), (Step.EXCHANGE, "a")])
def test_second_enter_after_settling_neither_shuffles_nor_exchanges(driver, step, key):
    driver.open_simulated_night(
        Game.TOPPAN, lambda table: table.step is step and (key == "x" or table.exchange_offers[1:])
    )
    driver.type_keys("Enter")
    assert driver.table.step is step
    driver.type_keys(key)
    assert driver.table.step is not step


def test_full_disk_is_reported_and_entry_is_not_shown(kyutenhan_driver, monkeypatch):
    def raise_disk_full(*_):
        raise StorageError("{path}: the disk is full; free some space and enter it again", path="night.db")

    monkeypatch.setattr("assistant.night.store.Store.append_row", raise_disk_full)
    kyutenhan_driver.type_keys("3c")
    assert "disk is full" in kyutenhan_driver.session.notice
    assert kyutenhan_driver.seats["Ben"].pieces == ("?",)


@pytest.mark.parametrize("game", Game)
@pytest.mark.parametrize("is_showdown_only", [False, True])
def test_random_keys_keep_balances_zero_sum(driver, game, is_showdown_only):
    rng = Random(1)
    driver.window.change_settings(showdown_only=is_showdown_only)
    driver.start_night(game, "Aki, Ben, Chie, Dan")
    keys = [ENTER] * 8 + [*"1234567890AJQKSHDCMPSZFRXEWTBYUIO", "Esc", "Del", "Tab", "←", "→", "↑", "↓", "Backspace"]
    for step in range(1500):
        controls = driver.window.page.controls
        if rng.random() < 0.3 and controls.keypad_actions:
            rng.choice(controls.keypad_actions).callback()
        else:
            controls.press_key(rng.choice(keys))
        if step % 25 == 0:
            driver.window.grab()
    assert driver.table.hands_played > 2
    assert sum(driver.table.balances.values()) == 0
