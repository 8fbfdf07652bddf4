"""The window on any laptop: reachable shortcuts, a display that stays on, and the offer to recover a night."""

import queue
import re
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import wakepy

from assistant.night.catalog import list_night_paths
from assistant.ui import commands
from assistant.ui.dialogs.recovery import RecoveryDialog


def test_on_macos_no_command_needs_a_function_key_and_no_two_share_a_shortcut(driver, monkeypatch):
    monkeypatch.setattr(commands, "sys", SimpleNamespace(platform="darwin"))
    driver.start_night()
    shortcuts = [command.shortcuts for command in driver.window.commands.values()]
    assert all(
        re.fullmatch(r"Ctrl\+(Shift\+)?[^HMQ]", first) for first, *_ in filter(None, shortcuts)
    )  # ⌘H, ⌘M, ⌘Q: the system's
    flattened = [shortcut for group in shortcuts for shortcut in group]
    assert len(flattened) == len(set(flattened))


@pytest.mark.parametrize(
    ("chord", "title"),
    [("Ctrl+/", "Shortcuts"), ("Ctrl+Shift+R", "Rules of the games"), ("Ctrl+Shift+K", "Check a hand")],
)
def test_chord_works_while_a_text_field_has_the_focus(driver, chord, title):
    driver.press_shortcut(chord)
    assert driver.dialog.windowTitle() == title


@pytest.mark.parametrize("key", ["x", "Del"])
def test_entry_is_removed_with_or_without_forward_delete(driver, key):
    driver.start_night()
    driver.type_keys(f"Enter 5h 3c e {key}")
    assert driver.seats["Ben"].pieces == ("?",)


def test_display_is_kept_awake_during_a_night_only(driver, monkeypatch):
    calls = queue.Queue()

    @contextmanager
    def record_calls(**_):
        calls.put("acquired")
        yield
        calls.put("released")

    monkeypatch.setattr(wakepy.keep, "presenting", record_calls)
    driver.start_night()
    assert calls.get(timeout=20) == "acquired" and calls.empty()
    driver.press_shortcut("Ctrl+W")
    assert calls.get(timeout=20) == "released"


@pytest.mark.parametrize("size", [0, 5000])
@pytest.mark.parametrize("route", ["resume", "past_nights"])
def test_damaged_night_is_recovered_from_the_window(open_window, qtbot, route, size):
    driver = open_window()
    driver.start_night()
    driver.type_keys("Enter 0h Enter Enter 5h")
    expected_table = driver.table
    assert expected_table.hands_played == 1 and expected_table.hand
    driver.window.close()
    if route == "past_nights":
        driver.window.settings_store.update_settings(open_night=None)
    [path] = list_night_paths()
    path.write_bytes(damaged := path.read_bytes()[:size])
    driver = open_window()
    if route == "past_nights":
        driver.click_button("Past nights")
        driver.click_button("Open")
    qtbot.waitUntil(lambda: isinstance(driver.dialog, RecoveryDialog))
    driver.click_button("Recover")
    qtbot.waitUntil(driver.dialog.open_button.isVisible, timeout=30_000)
    assert "Hands recovered: 1." in driver.dialog.message.text()
    driver.click_button("Open the recovered night")
    assert (driver.table, path.read_bytes()) == (expected_table, damaged)
