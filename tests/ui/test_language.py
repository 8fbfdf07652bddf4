"""The window in Japanese."""

import re

import pytest
from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLabel, QLineEdit

from assistant.presentation.i18n import TEXTS_DIRECTORY, get_language
from assistant.rules.game import Game
from assistant.ui.language import apply_language
from scripts import screenshots

TEXT_GETTERS = {
    QLabel: QLabel.text,
    QAbstractButton: QAbstractButton.text,
    QLineEdit: QLineEdit.placeholderText,
    QComboBox: QComboBox.currentText,
}
LATIN_IN_JAPANESE = {"Enter", "Esc", "Del", "Space", "Shift", "English", "URL", "JSON", "CSV", "HTML"}


def find_english_words(text):
    return set(re.findall("[A-Za-z]{3,}", text)) - LATIN_IN_JAPANESE


def test_no_screen_shows_english(driver, get_painted_texts):
    window = driver.window
    window.change_settings(language="ja")
    for iter_screens in (
        screenshots.iter_table_screens,
        screenshots.iter_dialog_screens,
        screenshots.iter_host_screens,
    ):
        for name, widget in iter_screens(window, Game.TOPPAN, 5, screenshots.JAPANESE_NAMES):
            texts = get_painted_texts(widget)
            for widget_class, get_text in TEXT_GETTERS.items():
                texts += [get_text(child) for child in widget.findChildren(widget_class) if child.isVisible()]
            assert not find_english_words(" ".join(texts)), name


def test_rule_error_is_shown_in_japanese(driver):
    driver.start_night("toppan", "あき、けん、ちえ")
    driver.press_shortcut("Ctrl+L")
    driver.type_keys("Enter Enter 0m Enter Enter 0m")
    assert driver.session.notice == "赤5萬 は 1 枚しかありません"


@pytest.mark.parametrize(("locale", "language"), [("ja_JP", "ja"), ("de_DE", "en")])
def test_system_language_is_detected(driver, monkeypatch, locale, language):
    monkeypatch.setattr(QLocale, "system", lambda: QLocale(locale))
    apply_language("system")
    assert get_language() == language


@pytest.mark.parametrize("game", Game)
def test_rules_pages_have_same_outline_in_both_languages(game):
    def get_outline(language, written_heading, ruling_heading):
        sections = (TEXTS_DIRECTORY / f"{game}.{language}.md").read_text(encoding="utf-8").split("\n## ")[1:]
        return [(f"\n**{written_heading}" in section, f"\n**{ruling_heading}" in section) for section in sections]

    english = get_outline("en", "As written", "Our ruling")
    assert all(map(any, english))
    assert english == get_outline("ja", "原典の定め", "本アプリの裁定")
