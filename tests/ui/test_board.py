"""What the table view shows."""

from itertools import combinations

import pytest
from PySide6.QtCore import QRectF, Qt
from PySide6.QtWidgets import QApplication

from assistant.presentation.seat_positions import arrange_seats
from assistant.rules.game import Game
from assistant.ui.theme import THEMES


def test_challenge_count_and_formula_are_shown(driver, get_painted_texts):
    driver.start_night(names="A B C D E F G H")
    driver.type_keys("Enter 2h" + " Enter" * 14 + " r 3h c 7s c 8s")
    texts = get_painted_texts(driver.window)
    assert "2 of 5 challenges made" in texts
    assert "4 (half of the 7 dealt in) + 1 drawn by the dealer = 5" in texts


def test_bank_and_thresholds_are_shown(driver, get_painted_texts):
    driver.start_night("toppan")
    driver.type_keys("Enter Enter 1z")
    assert {"4,000", "half 2,000", "double 8,000", "Exchanges 0 / 6", "0/3", "1/4"} <= set(
        get_painted_texts(driver.window)
    )


def test_payment_shows_chips_and_w_shows_reason(driver, get_painted_texts):
    driver.start_night()
    driver.type_keys("Enter 5h js Enter Enter 5 Enter Enter c 0d")
    texts = get_painted_texts(driver.window)
    assert texts[texts.index("Hand 1: pay") :][1:9] == ["12", "Aki", "→", "Ben", "5", "×2", "1", "×2"]
    driver.type_keys("w")
    assert "a special hand: 6 × 2 Jack-Ten = 12" in get_painted_texts(driver.window)


def test_odds_are_hidden_by_default(driver, get_painted_texts):
    driver.start_night()
    driver.type_keys("Enter 5h 8c")
    assert not any("%" in texts for texts in get_painted_texts(driver.window))
    driver.press_shortcut("Ctrl+D")
    # Two of the 50 unseen cards total 1.5 or less only as two face cards, or a face card and an ace.
    safe, natural = (12 * 11 + 2 * 12 * 4) / (50 * 49), 2 * 12 * 4 / (50 * 49)
    assert f"Next piece: Bust {1 - safe:.1%} · Natural {natural:.1%}" in get_painted_texts(driver.window)


@pytest.mark.parametrize("sound", [False, True])
def test_counter_mode_shows_shuffle_alert(driver, get_painted_texts, monkeypatch, sound):
    beeps = []
    monkeypatch.setattr(QApplication, "beep", lambda: beeps.append(1))
    driver.window.change_settings(game=Game.TOPPAN, sound=sound)
    driver.click_button("Counter only")
    driver.type_keys("0m 0p 0s 3m")
    assert "⚠  SHUFFLE  —  All three red fives have been seen" in get_painted_texts(driver.window)
    assert len(beeps) == sound
    driver.type_keys("Enter")
    assert "0 seen · 136 left" in get_painted_texts(driver.window)


def test_spectator_window_updates_and_ignores_clicks(driver, get_painted_texts):
    driver.start_night()
    driver.press_shortcut("Ctrl+T")
    spectator_window = driver.window.spectator_window
    driver.type_keys("Enter 5h")
    assert spectator_window.isFullScreen()
    assert "Ben hits or stands" in get_painted_texts(spectator_window)
    card = next(box for box, name, _ in spectator_window.click_targets if name == "QD")
    driver.qtbot.mouseClick(
        spectator_window, Qt.MouseButton.LeftButton, pos=(card.center() * spectator_window.zoom).toPoint()
    )
    assert driver.seats["Ben"].pieces == ("?",)
    driver.qtbot.keyClick(spectator_window, Qt.Key.Key_Escape)
    assert not spectator_window.isVisible()


def test_accessible_text_has_turn_and_seats(driver):
    driver.start_night()
    driver.type_keys("Enter 5h 3c")
    focused = driver.window.focusWidget()
    assert focused.accessibleName() == "Ben hits or stands"
    assert "Ben, 50, face down, 3♣, 3, Ante 1" in focused.accessibleDescription()


@pytest.mark.parametrize("people_count", range(3, 13))
def test_seat_boxes_fit_without_overlap(people_count):
    seats, center_box = arrange_seats(people_count, 986, 502)
    boxes = [QRectF(*box) for box in (*seats, center_box)]
    assert all(QRectF(-0.1, -0.1, 986.2, 502.2).contains(box) for box in boxes)
    assert not any(box.intersects(other) for box, other in combinations(boxes, 2))
    assert min(box.width for box in seats) > 180 and min(box.height for box in seats) > 150


def test_seats_are_rotated_to_match_bearings():
    top_left, top_right, bottom = -2.4, -0.7, 1.6
    seats, _ = arrange_seats(3, 986, 502, [top_right, bottom, top_left])
    assert seats[0].x > seats[2].x and seats[0].y == seats[2].y < seats[1].y


@pytest.mark.parametrize("theme", THEMES.values(), ids=list(THEMES))
def test_text_contrast_meets_wcag_aa(theme):
    def compute_luminance(color):
        parts = (value / 255 for value in bytes.fromhex(color[1:]))
        linear = (channel / 12.92 if channel <= 0.04045 else ((channel + 0.055) / 1.055) ** 2.4 for channel in parts)
        return 0.05 + sum(weight * channel for weight, channel in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    text_colors, backgrounds = (
        (theme.text, theme.secondary_text, theme.positive, theme.negative, theme.accent),
        (theme.seat, theme.raised_panel),
    )
    pairs = [(text_color, background) for text_color in text_colors for background in backgrounds]
    for pair in [*pairs, (theme.text, theme.table), (theme.on_accent, theme.accent), (theme.on_alert, theme.alert)]:
        dark, bright = sorted(map(compute_luminance, pair))
        assert bright / dark >= 4.5, pair
