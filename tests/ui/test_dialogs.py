"""The people, house rules, ledger and hand check dialogs."""

import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QFileDialog, QLabel, QTextBrowser, QWidget

from assistant.night.catalog import list_night_paths
from assistant.rules.game import Game
from assistant.ui import jobs


def get_rows(table_list):
    items = map(table_list.topLevelItem, range(table_list.topLevelItemCount()))
    return [[item.text(index) for index in range(table_list.columnCount())] for item in items]


def open_ledger(driver):
    driver.press_shortcut("Ctrl+B")
    driver.qtbot.waitUntil(lambda: driver.dialog.progress.maximum() > 0)
    return driver.dialog


@pytest.fixture
def played_driver(driver):
    """Ben has won 5 from Aki with a seven against a five."""
    driver.start_night()
    driver.type_keys("Enter 5h Enter Enter 4 Enter Enter c 7s Enter")
    return driver


def test_people_join_buy_in_move_and_leave(played_driver):
    played_driver.press_shortcut("Ctrl+P")
    dialog = played_driver.dialog
    dialog.name_edit.setText("Dan")
    played_driver.click_button("Join")
    dialog.points_edit.setText("２０")
    played_driver.click_button("Buy in")
    played_driver.click_button("↑ Previous seat")
    played_driver.click_button("Make dealer")
    dialog.people_list.select_row(0)
    played_driver.click_button("Leave")
    assert played_driver.dialog.summary_label.text() == "Aki pays Ben 5"
    played_driver.click_button("Mark as paid")
    assert played_driver.dialog.summary_label.text() == "Aki is even"
    played_driver.click_button("Close")
    assert [(seat.name, seat.points) for seat in played_driver.seats.values()] == [
        ("Ben", 55),
        ("Dan", 70),
        ("Chie", 50),
    ]
    assert played_driver.table.dealer == "Dan"
    dialog.name_edit.setText("ben")
    played_driver.click_button("Join")
    assert dialog.error_label.text() == "Ben is already at the table"


def test_game_is_switched_within_a_night(played_driver):
    played_driver.press_shortcut("Ctrl+G")
    played_driver.type_keys("Enter Enter 4m")
    played_driver.window.grab()
    assert (played_driver.table.game, played_driver.table.balances["Ben"], played_driver.seats["Ben"].points) == (
        Game.TOPPAN,
        5,
        20_000,
    )


def test_house_rules_are_applied_and_saved_as_preset(played_driver):
    played_driver.press_shortcut("Ctrl+R")
    played_driver.dialog.ante_edit.setText("0")
    played_driver.click_button("Use these rules")
    assert "greater than or equal to 1" in played_driver.dialog.error_label.text()
    played_driver.dialog.ante_edit.setText("3")
    played_driver.dialog.preset_name_edit.setText("../Friday")
    played_driver.click_button("Save preset")
    played_driver.click_button("Close")
    played_driver.press_shortcut("Ctrl+R")
    assert played_driver.dialog.ante_edit.text() == "1"
    played_driver.qtbot.keyClick(played_driver.dialog.preset_box, Qt.Key.Key_Down)
    played_driver.click_button("Use these rules")
    assert (played_driver.table.ante, played_driver.table.balances["Ben"]) == (3, 5)


def test_earlier_hand_is_corrected_and_both_versions_stay(played_driver):
    ledger = open_ledger(played_driver)
    assert get_rows(ledger.transfer_list) == [["Aki → Ben", "5", ""]]
    played_driver.click_button("Correct this hand…")
    editor = played_driver.dialog.editor
    editor.rows[0][0]["hand"].setText("4s")
    assert editor.effect_label.text() == "Ben owes Aki 10"
    played_driver.click_button("Save the correction")
    played_driver.qtbot.waitUntil(lambda: get_rows(ledger.past_hands.hand_list) == [["1", "Aki", "+5", "corrected"]])
    assert get_rows(ledger.transfer_list) == [["Ben → Aki", "5", ""]]
    assert "Ben, 4♠, −5" in ledger.past_hands.reasons_view.accessibleDescription()
    ledger.past_hands.version_box.setCurrentIndex(1)
    assert "Ben, 7♠, +5" in ledger.past_hands.reasons_view.accessibleDescription()


def test_correction_says_that_later_hands_keep_their_bank(driver):
    driver.open_simulated_night(Game.TOPPAN, lambda table: table.hands_played == 2)
    open_ledger(driver).past_hands.hand_list.select_row(1)
    driver.click_button("Correct this hand…")
    editor = driver.dialog.editor
    bet = next(edits["bet"] for edits, _ in editor.rows if edits["bet"].text())
    bet.setText(str(int(bet.text()) - 100))
    assert "Later hands stay as they were played" in editor.effect_label.text()


def test_chip_count_identifies_unpaid_hand(played_driver):
    chip_count = open_ledger(played_driver).chip_count
    for name, points in (("Aki", "50"), ("Ben", "50")):
        chip_count.rows[name][1].setText(points)
    assert chip_count.rows["Ben"][2].text() == "−5"
    assert get_rows(chip_count.explanation_list) == [["1", "Ben's payment was never made"]]


def test_ledger_loaded_in_many_slices_lists_every_hand(driver, monkeypatch):
    monkeypatch.setattr(jobs, "SLICE_SECONDS", 0)
    driver.open_simulated_night(Game.KYUTENHAN, lambda table: table.hands_played == 12)
    ledger = open_ledger(driver)
    assert [row[0] for row in get_rows(ledger.past_hands.hand_list)] == [str(number) for number in range(12, 0, -1)]
    assert {name: balances[-1] for name, balances in ledger.chart.history.items()} == driver.table.balances


def test_export_is_saved_or_reports_error(played_driver, monkeypatch, tmp_path):
    ledger = open_ledger(played_driver)
    for path in (tmp_path / "nowhere" / "夜.json", tmp_path / "夜.json"):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, path=path: (str(path), ""))
        played_driver.click_button("Export JSON…")
        played_driver.qtbot.waitUntil(lambda: ledger.progress.maximum() > 0)
        assert bool(ledger.error_label.text()) != bool(ledger.saved_label.text()) == path.exists()
    assert ledger.saved_label.text() == f"Saved {path}"
    assert json.loads(path.read_text())["balances"] == {"Aki": -5, "Ben": 5, "Chie": 0}


def test_hand_is_checked_with_no_night(driver):
    driver.click_button("Check a hand")
    editor = driver.dialog.editors[Game.TOPPAN]
    for key, text in (("dealer", "9s"), ("bank", "1500"), ("dora_indicator", "4m")):
        editor.fields[key].setText(text)
    edits = editor.rows[0][0]
    edits["bet"].setText("500")
    edits["hand"].setText("5p 2m 3s 8z")
    assert editor.error_label.text() == "8z is not a tile"
    edits["hand"].setText("５ｐ 二萬 3s 白")
    assert "500 × 2 Toppan × 2 dora = 2,000, cut to 1,500 by the bank" in editor.result_view.toPlainText()
    assert not list_night_paths()


def test_names_are_not_interpreted_as_markup(driver, get_painted_texts):
    names = ["<b>A&B</b>", "{name}%1", "<img src=x>"]
    driver.start_night(names=", ".join(names))
    driver.type_keys("Enter 0h")
    assert set(names) <= set(get_painted_texts(driver.window))
    driver.type_keys("Enter")
    ledger = open_ledger(driver)
    driver.click_button("Correct this hand…")
    assert all(name in driver.dialog.findChild(QTextBrowser).toPlainText() for name in names)
    labels = [label for label in ledger.findChildren(QLabel) if any(name in label.text() for name in names)]
    assert labels and all(label.textFormat() is Qt.TextFormat.PlainText for label in labels)


@pytest.mark.parametrize("size", [(1000, 600), (1280, 640), (1366, 730)])
@pytest.mark.parametrize("language", ["en", "ja"])
def test_every_dialog_fits_window_and_has_accessible_names(driver, size, language):
    driver.window.resize(*size)
    driver.window.change_settings(language=language)
    driver.open_simulated_night(Game.TOPPAN, lambda table: table.hands_played == 1, people_count=8)
    for name in (
        "people",
        "house_rules",
        "ledger",
        "check",
        "rules",
        "shortcuts",
        "nights",
        "camera",
        "season",
        "summary",
        "bankrolls",
        "title",
    ):
        driver.window.open_dialog(name)
        dialog = driver.dialog
        assert dialog.width() <= size[0] and dialog.height() <= size[1], name
        for control in dialog.findChildren(QWidget):
            is_app_widget = type(control).__module__.startswith("assistant") or control.inherits("QLineEdit")
            if is_app_widget and control.focusPolicy() & Qt.FocusPolicy.TabFocus and not control.focusProxy():
                assert control.accessibleName() or (isinstance(control, QAbstractButton) and control.text()), control
        driver.qtbot.keyClick(dialog, Qt.Key.Key_Escape)
        assert not driver.dialog
