"""The host's tools in the window: set-up, housekeeping, overruling, ending a night, and seasons."""

import pytest
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLabel

from assistant.night import events as e
from assistant.night.catalog import list_night_paths
from assistant.night.night import Night
from assistant.night.table import Step
from assistant.rules.game import Game
from assistant.rules.house_rules import HouseRules
from assistant.ui.dialogs.nights import OpeningDialog
from assistant.ui.dialogs.recovery import RecoveryDialog
from tests.ui.test_dialogs import get_rows, open_ledger

WINNING_HAND_KEYS = "Enter 5h Enter Enter 4 Enter Enter c 7s Enter"  # the first player wins 5 from the dealer


@pytest.fixture
def played_driver(driver):
    driver.start_night()
    driver.type_keys(WINNING_HAND_KEYS)
    return driver


def test_each_person_declares_a_bankroll_and_the_chip_defaults_to_the_ante(driver):
    driver.window.change_settings(rules=HouseRules(toppan_ante=50))
    driver.window.page.game_buttons["toppan"].click()
    driver.window.page.names_edit.setText("Aki Ben Chie")
    driver.click_button("Per person…")
    driver.dialog.edits["Ben"].setText("３０，０００")
    driver.click_button("Save")
    driver.click_button("Start the night")
    assert [seat.points for seat in driver.seats.values()] == [10_000, 30_000, 10_000]
    assert driver.table.rules.toppan.chip_unit == 50
    driver.type_keys("b")
    driver.dialog.edits["Aki"].setText("7000")
    driver.click_button("Save")
    assert (driver.seats["Aki"].points, driver.table.balances["Aki"]) == (7000, 0)


def test_long_names_that_begin_alike_stay_distinct_beside_their_amounts(driver):
    driver.start_night(names="Featherstonehaugh Aki, Featherstonehaugh Ben, Chie")
    driver.window.open_dialog("bankrolls")
    assert {"Feathers…ugh Aki", "Feathers…ugh Ben", "Chie"} <= {w.text() for w in driver.dialog.findChildren(QLabel)}
    driver.click_button("Close")
    driver.type_keys(WINNING_HAND_KEYS)
    assert get_rows(open_ledger(driver).transfer_list) == [["Feather…gh Aki → Feather…gh Ben", "5", ""]]


def test_chosen_chip_of_one_is_remembered(driver):
    driver.window.page.chip_edit.setText("1")
    driver.start_night("toppan")
    driver.press_shortcut("Ctrl+W")
    driver.start_night("toppan")
    assert driver.table.rules.toppan.chip_unit == 1


def test_broke_player_is_offered_a_rebuy(driver):
    driver.start_night("toppan")
    driver.session.enter(e.Declare(name="Ben", points=150))
    driver.type_keys("Enter Enter 4m")
    assert (driver.prompt.headline, driver.seats["Ben"].status) == (
        "Ben is out of points. Buy in again?",
        "Out of points",
    )
    driver.type_keys("b Enter")
    assert driver.table.hand.get_holding("Ben").bankroll == 20_150


def test_newcomer_joins_during_a_hand_and_plays_the_next(driver):
    driver.start_night()
    driver.type_keys("Enter 5h")
    driver.press_shortcut("Ctrl+P")
    driver.dialog.name_edit.setText("Dan")
    driver.click_button("Join")
    driver.click_button("Close")
    driver.type_keys("Enter Enter Enter Enter c 7 Enter Enter")
    assert [player.name for player in driver.table.hand.players] == ["Chie", "Dan", "Aki"]


def test_person_is_renamed_in_past_hands_too(played_driver):
    played_driver.press_shortcut("Ctrl+P")
    played_driver.click_button("Rename…")
    played_driver.dialog.edit.setText("Akira")
    played_driver.click_button("Save")
    played_driver.click_button("Close")
    assert get_rows(open_ledger(played_driver).past_hands.hand_list) == [["1", "Akira", "−5", ""]]


def test_hand_that_is_one_challenge_short_is_settled_as_agreed(driver):
    driver.start_night(names="Aki Ben Chie Dan")
    driver.type_keys("Enter 5" + " Enter" * 6 + " c 7")
    driver.press_shortcut("Ctrl+O")
    assert driver.dialog.read_amounts() == {"Ben": 2, "Chie": 0, "Dan": 0}
    driver.dialog.edits["Dan"].setText("−1")
    assert driver.dialog.dealer_label.text() == "Aki (dealer)  −1"
    driver.click_button("Save")
    assert (driver.table.balances, driver.table.dealer) == ({"Aki": -1, "Ben": 2, "Chie": 0, "Dan": -1}, "Ben")
    driver.press_shortcut("Ctrl+Z")
    assert driver.table.hand and not any(driver.table.balances.values())


def test_transfer_and_chip_count_are_booked(played_driver):
    ledger = open_ledger(played_driver)
    ledger.adjustments.points_edit.setText("3")
    ledger.adjustments.note_edit.setText("side bet")
    played_driver.click_button("Record")
    assert get_rows(ledger.adjustments.adjustment_list) == [["1", "Kyūtenhan", "Aki gives Ben 3 (side bet)"]]
    for name, points in (("Ben", "55"), ("Chie", "52")):
        ledger.chip_count.rows[name][1].setText(points)
    assert ledger.chip_count.effect_label.text() == "Accepting changes balances: Chie +2, Ben −2"
    played_driver.click_button("Accept this count")
    assert ledger.chip_count.summary_label.text() == "The chips agree with the ledger."
    assert get_rows(ledger.balance_list) == [["Ben", "+6"], ["Chie", "+2"], ["Aki", "−8"]]


def test_mixed_night_ends_with_two_ledgers_until_a_rate_is_set(played_driver, get_painted_texts):
    played_driver.press_shortcut("Ctrl+G")
    played_driver.type_keys("Enter Enter 4m Enter f 2m f 3m 5m Enter")
    played_driver.press_shortcut("Ctrl+Shift+E")
    played_driver.press_shortcut("Ctrl+T")
    assert {"Kyūtenhan", "+5", "Toppan", "+200"} <= set(get_painted_texts(played_driver.window.spectator_window))
    played_driver.window.toggle_spectator_window()
    open_ledger(played_driver).rate_edit.setText("100")
    played_driver.click_button("Set the rate")
    played_driver.click_button("Mark as paid")
    played_driver.click_button("Summary for a chat…")
    played_driver.click_button("Copy")
    assert QGuiApplication.clipboard().text().splitlines()[2:] == [
        *("Both games (1 Kyūtenhan point = 100)", "1. Ben +400", "2. Chie −100", "3. Aki −300", ""),
        *("Who pays whom", "Aki → Ben  300  ✓ paid", "Chie → Ben  100"),
    ]


def test_ended_night_takes_no_hand_until_it_is_resumed(played_driver):
    played_driver.press_shortcut("Ctrl+Shift+E")
    assert not played_driver.session.enter(e.Ante(name="Aki", points=1))
    played_driver.type_keys("r")
    assert played_driver.table.step is Step.ANTE


def test_night_is_named_and_only_an_empty_one_is_deleted(played_driver):
    played_driver.window.open_dialog("title")
    played_driver.dialog.edit.setText("New Year")
    played_driver.click_button("Save")
    played_driver.press_shortcut("Ctrl+W")
    played_driver.start_night()
    played_driver.press_shortcut("Ctrl+W")
    played_driver.click_button("Past nights")
    for _ in range(2):
        played_driver.click_button("Delete if empty")
    assert played_driver.dialog.error_label.text() == "Only a night without hands can be deleted"
    assert len(list_night_paths()) == 1
    played_driver.qtbot.waitUntil(lambda: "New Year" in get_rows(played_driver.dialog.night_list)[0][0])


@pytest.mark.parametrize("is_night_open", [False, True])
def test_season_carries_over_unpaid_balances(played_driver, is_night_open):
    played_driver.press_shortcut("Ctrl+W")
    played_driver.start_night(names="Ben Chie Dan")
    played_driver.type_keys(WINNING_HAND_KEYS)
    if not is_night_open:
        played_driver.press_shortcut("Ctrl+W")
    played_driver.window.open_dialog("season")
    dialog = played_driver.dialog
    played_driver.qtbot.waitUntil(lambda: dialog.progress.maximum() > 0)
    assert get_rows(dialog.standing_list)[0][:5] == ["Chie", "+5", "2", "2", "100%"]
    assert get_rows(dialog.debt_list) == [["Aki → Chie", "5", ""]]
    for label, status in (("Mark as paid", "✓ paid"), ("Mark as unpaid", "")):
        played_driver.click_button(label)
        assert get_rows(dialog.debt_list) == [["Aki → Chie", "5", status]]


def test_season_reports_an_unreadable_payments_file(played_driver):
    (list_night_paths()[0].parent / "season-payments.json").write_text("{")
    played_driver.window.open_dialog("season")
    dialog = played_driver.dialog
    played_driver.qtbot.waitUntil(lambda: dialog.progress.maximum() > 0)
    assert "season-payments.json" in dialog.error_label.text() and not get_rows(dialog.debt_list)


@pytest.mark.parametrize("outcome", ["opened", "canceled", "damaged"])
def test_long_night_opens_on_a_thread(played_driver, monkeypatch, outcome):
    window, wait_until, [path] = played_driver.window, played_driver.qtbot.waitUntil, list_night_paths()
    played_driver.press_shortcut("Ctrl+W")
    monkeypatch.setattr("assistant.ui.window.MAX_BLOCKING_OPEN_BYTES", 0)
    if outcome == "damaged":
        path.write_bytes(path.read_bytes().replace(b"Chie", b"Chia"))
    if outcome == "canceled":
        closed_paths, close = [], Night.close
        monkeypatch.setattr(Night, "close", lambda night: (close(night), closed_paths.append(night.path)))
        OpeningDialog(window, path, pytest.fail, pytest.fail).reject()
        wait_until(lambda: closed_paths == [path])
        return
    window.open_night_or_offer_recovery(path)
    assert not window.session
    if outcome == "damaged":
        wait_until(lambda: isinstance(played_driver.dialog, RecoveryDialog))
    else:
        wait_until(lambda: window.session is not None)
        assert played_driver.table.balances["Ben"] == 5 and not played_driver.dialog


def test_forced_retirement_and_unaffordable_exchange_say_why(driver, get_painted_texts):
    driver.open_simulated_night(Game.TOPPAN, lambda table: table.retired_dealer)
    assert any(
        text.startswith(f"{driver.table.retired_dealer} had to retire") for text in get_painted_texts(driver.window)
    )
    driver.open_simulated_night(Game.TOPPAN, lambda table: table.step is Step.EXCHANGE and not table.exchange_offers)
    assert f"over {driver.table.dealer}'s bankroll" in driver.prompt.detail


def test_capped_payout_shows_its_ratio(driver):
    driver.start_night("toppan")
    driver.type_keys("Enter Enter 4m Enter 1000 Enter 2z r 1z 500 Enter 3z r 1z 5m")
    assert driver.prompt.detail == "Wins total 12,000, over the bank: each × 4,000 ÷ 12,000 (33.3%)."
    assert (driver.seats["Chie"].net, driver.seats["Ben"].net) == (2600, 1300)


@pytest.mark.parametrize(("game", "expected"), [("toppan", "洗牌"), ("kyutenhan", "シャッフル")])
def test_japanese_uses_each_games_own_terms(driver, game, expected):
    driver.window.change_settings(language="ja")
    driver.start_night(game)
    assert driver.window.commands["shuffle"].label == expected


@pytest.mark.parametrize(
    ("game", "hand", "expected"),
    [
        (Game.TOPPAN, "0p 5s 白", "10.5  ×4\nA win pays 500 × 2 Toppan × 2 red = 2,000"),
        (Game.KYUTENHAN, "J 10", "10.5  ×2\nA win pays 501 × 2 Jack-Ten = 1,002"),
        (Game.KYUTENHAN, "7 8", "15 Bust"),
    ],
)
def test_single_hand_is_priced(driver, game, hand, expected):
    driver.click_button("Check a hand")
    editor = driver.dialog.editors[game]
    editor.rows[0][0]["bet"].setText("500")
    editor.rows[0][0]["hand"].setText(hand)
    assert editor.result_view.toPlainText().strip() == f"Player 1   {expected}"
