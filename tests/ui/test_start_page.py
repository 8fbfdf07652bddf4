"""The start page and the persistent settings."""

import shutil
from pathlib import Path

import pytest

from assistant.night.catalog import list_night_paths
from assistant.paths import get_user_directory
from assistant.presentation.forms import parse_amount, parse_names
from assistant.presentation.settings import open_user_settings

FIXTURES = Path(__file__).parents[1] / "fixtures" / "v1"


def test_names_and_two_keys_start_first_deal(driver):
    driver.qtbot.keyClicks(driver.window.focusWidget(), "Aki Ben Chie")
    driver.type_keys("Enter Enter")
    assert driver.prompt.headline == "Aki turns up the dealer's card"


def test_night_starts_with_mouse_only(driver):
    for _ in range(3):
        driver.click_button("+ Seat")
    driver.click_button("Start the night")
    assert list(driver.seats) == ["P1", "P2", "P3"]


@pytest.mark.parametrize(
    ("names", "expected_message"),
    [
        ("Aki, Ben", "at least 3"),
        ("Aki, Ben, ＡＫＩ", "already at the table"),
        ("Aki, Ben, Dealer", "nobody may be named"),
        (" ".join("ABCDEFGHIJKLM"), "at most 12"),
        ("Aki, Ben, " + "x" * 101, "at most 100"),
    ],
)
def test_invalid_names_are_rejected_and_create_no_file(driver, names, expected_message):
    driver.start_night(names=names)
    assert expected_message in driver.window.page.error_label.text()
    assert not list_night_paths()


@pytest.mark.parametrize("text", ["あき、けん、ちえ", "あき　けん　ちえ", " あき，けん, ちえ,"])
def test_names_split_on_ime_separators(text):
    assert parse_names(text) == ["あき", "けん", "ちえ"]


@pytest.mark.parametrize("text", ["1200", "1,200", "１，２００", " 1 200 "])
def test_amount_variants_parse_identically(text):
    assert parse_amount(text) == 1200


def test_last_game_and_names_are_restored(open_window):
    first_driver = open_window()
    first_driver.start_night("toppan", "Aki, Ben, Chie, Dan")
    first_driver.window.close()
    start_page = open_window().window.page
    assert start_page.names_edit.text() == "Aki, Ben, Chie, Dan"
    assert start_page.game_buttons["toppan"].isChecked()


def test_night_closed_mid_hand_is_resumed(open_window):
    first_driver = open_window()
    first_driver.start_night()
    first_driver.type_keys("Enter 5h 3c")
    before = first_driver.seats
    first_driver.window.close()
    assert open_window().seats == before


def test_second_instance_reports_locked_night(open_window):
    first_driver = open_window()
    first_driver.start_night()
    assert "open in another copy" in open_window().window.page.error_label.text()
    first_driver.type_keys("Enter")
    assert first_driver.table.hand


def test_past_night_is_listed_and_reopened(driver):
    driver.start_night()
    driver.type_keys("Enter 0h Enter")
    driver.press_shortcut("Ctrl+W")
    (get_user_directory("nights") / "broken.db").write_text("not a night at all")
    driver.click_button("Past nights")
    night_list = driver.dialog.night_list
    driver.qtbot.waitUntil(lambda: night_list.topLevelItem(1).text(2) == "1")
    assert "not a night's file" in night_list.topLevelItem(0).text(3)
    night_list.select_row(1)
    driver.click_button("Open")
    assert driver.table.balances == {"Aki": -2, "Ben": 1, "Chie": 1}


def test_v1_settings_open(open_window):
    shutil.copy(FIXTURES / "window.json", get_user_directory("settings"))
    window = open_window().window
    settings = window.settings_store.settings
    assert window.page.names_edit.text() == "あき, Ben, Chie"
    assert window.windowTitle() == "ディーラーアシスタント"
    assert (settings.rules.toppan_ante, settings.layout.mirrored, settings.camera) == (50, True, "Desk camera")
    assert not window.page.error_label.text()


@pytest.mark.parametrize(
    ("text", "expected_message"), [('{"version": 2, "new": 1}', "newer version"), ('{"lang', "JSON")]
)
def test_unreadable_settings_are_not_overwritten(text, expected_message):
    (path := get_user_directory("settings") / "window.json").write_text(text)
    settings_store = open_user_settings()
    settings_store.update_settings(theme="light")
    assert expected_message in str(settings_store.error)
    assert path.read_text() == text


def test_input_survives_language_change_and_resize(driver):
    driver.window.page.names_edit.setText("Aki, Ben")
    driver.window.page.points_edit.setText("30")
    driver.press_shortcut("Ctrl+L")
    driver.window.resize(1920, 1080)
    assert (driver.window.page.names_edit.text(), driver.window.page.points_edit.text()) == ("Aki, Ben", "30")
