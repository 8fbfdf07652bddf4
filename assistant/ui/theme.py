"""Colors, fonts and the style sheet."""

import re
import sys
from dataclasses import dataclass

from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication

# Each has good Latin glyphs and the Japanese forms of kanji. Qt falls back if it is missing.
FONT_FAMILY = {"win32": "Yu Gothic UI", "darwin": "Hiragino Sans"}.get(sys.platform, "Noto Sans CJK JP")


@dataclass(frozen=True)
class Theme:
    background: str
    panel: str
    raised_panel: str
    border: str
    table: str
    table_border: str
    seat: str
    text: str
    secondary_text: str
    disabled_text: str
    accent: str
    on_accent: str
    positive: str
    negative: str
    alert: str = "#c62828"
    on_alert: str = "#ffffff"


THEMES = {
    "dark": Theme(
        background="#0d1413",
        panel="#16201e",
        raised_panel="#263431",
        border="#354743",
        table="#17503f",
        table_border="#0f362b",
        seat="#101b19",
        text="#f3f5f0",
        secondary_text="#a5b7b0",
        disabled_text="#6f827b",
        accent="#f5c451",
        on_accent="#1d1604",
        positive="#6fe0a5",
        negative="#ff9385",
    ),
    "light": Theme(
        background="#f1efe8",
        panel="#fdfcf9",
        raised_panel="#e4e2d8",
        border="#c4c4b8",
        table="#b9dbc8",
        table_border="#9cc7b0",
        seat="#fdfcf9",
        text="#16211e",
        secondary_text="#51615b",
        disabled_text="#929c97",
        accent="#1c4fb5",
        on_accent="#ffffff",
        positive="#0a6e3d",
        negative="#b3261e",
    ),
}
_current_theme, _dialog_zoom = THEMES["dark"], 1.0


def get_theme() -> Theme:
    return _current_theme


def get_dialog_zoom() -> float:
    return _dialog_zoom


def scale_px(size: float) -> int:
    """Scale `size` by the dialog zoom, which follows the window's size."""
    return round(size * _dialog_zoom)


def create_font(size: float, *, is_bold: bool = False) -> QFont:
    font = QFont(FONT_FAMILY)
    font.setPixelSize(max(1, round(size)))
    font.setBold(is_bold)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return font


def apply_theme(name: str, zoom: float) -> None:
    global _current_theme, _dialog_zoom
    theme = THEMES[name]
    _current_theme, _dialog_zoom = theme, zoom
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    palette, role = QPalette(QColor(theme.raised_panel), QColor(theme.background)), QPalette.ColorRole
    for roles, color in (
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), theme.text),
        ((role.Base, role.ToolTipBase), theme.panel),
        ((role.AlternateBase,), theme.background),
        ((role.Highlight, role.Link, role.Accent), theme.accent),
        ((role.HighlightedText,), theme.on_accent),
        ((role.PlaceholderText,), theme.disabled_text),
    ):
        for color_role in roles:
            palette.setColor(color_role, QColor(color))
            palette.setColor(
                QPalette.ColorGroup.Disabled, color_role, QColor(theme.border if color == theme.text else color)
            )
    app.setPalette(palette)
    app.setFont(create_font(scale_px(16)))
    app.setStyleSheet(re.sub(r"(\d+)px", lambda size: f"{scale_px(int(size[1]))}px", _create_style_sheet(theme)))


def _create_style_sheet(theme: Theme) -> str:
    return f"""
        QPushButton {{
            background: {theme.raised_panel}; border: 2px solid transparent; border-radius: 9px; padding: 7px 16px; }}
        QPushButton:hover {{ border-color: {theme.border}; }}
        QPushButton:focus {{ border-color: {theme.text}; outline: 0; }}
        QPushButton:disabled {{ color: {theme.border}; background: {theme.panel}; }}
        QPushButton:checked, QPushButton[role="primary"]:enabled {{
            background: {theme.accent}; color: {theme.on_accent}; font-weight: bold; }}
        QPushButton[role="choice"] {{ font-size: 21px; padding: 14px; }}
        QLineEdit {{
            background: {theme.panel}; border: 2px solid {theme.border}; border-radius: 8px; padding: 5px 8px; }}
        QLineEdit:focus {{ border-color: {theme.accent}; }}
        QLineEdit[role="large"], QPushButton[large="true"] {{ font-size: 22px; padding: 11px; }}
        QComboBox {{
            background: {theme.raised_panel}; border: 2px solid {theme.raised_panel}; border-radius: 8px;
            padding: 5px 8px; }}
        QComboBox:editable {{ background: {theme.panel}; border-color: {theme.border}; }}
        QComboBox:focus {{ border-color: {theme.accent}; }}
        QComboBox::drop-down {{ border: 0; width: 30px; }}
        QScrollBar {{ background: transparent; }}
        QScrollBar:vertical {{ width: 14px; }}
        QScrollBar:horizontal {{ height: 14px; }}
        QScrollBar::handle {{
            background: {theme.border}; border-radius: 5px; margin: 2px; min-width: 30px; min-height: 30px; }}
        QScrollBar::handle:vertical {{ min-width: 0; }}
        QScrollBar::handle:horizontal {{ min-height: 0; }}
        QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
        QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
        QProgressBar {{ background: transparent; border: 0; max-height: 6px; }}
        QProgressBar::chunk {{ background: {theme.accent}; border-radius: 3px; }}
        QCheckBox {{ spacing: 8px; }}
        QCheckBox:focus {{ text-decoration: underline; }}
        QCheckBox::indicator {{
            width: 14px; height: 14px; border: 3px solid {theme.secondary_text}; border-radius: 5px;
            background: {theme.panel}; }}
        QCheckBox::indicator:checked {{ background: {theme.accent}; border-color: {theme.accent}; }}
        QListWidget, QTreeWidget, QTextBrowser, QPlainTextEdit {{
            background: {theme.panel}; border: 2px solid {theme.panel}; border-radius: 10px; padding: 6px; }}
        QListWidget:focus, QTreeWidget:focus {{ border-color: {theme.border}; }}
        QListWidget::item {{ padding: 6px; }}
        QTreeWidget {{ outline: 0; }}
        QTreeWidget[role="large"] {{ font-size: 20px; }}
        QTreeWidget::item {{ padding: 3px 8px; border: 0; }}
        QListWidget::item:selected, QTreeWidget::item:selected {{
            background: {theme.accent}; color: {theme.on_accent}; }}
        QHeaderView::section {{ background: {theme.panel}; color: {theme.secondary_text}; border: 0; padding: 4px 10px;
            font-size: 15px; }}
        QTabWidget::pane, QScrollArea {{ border: 0; }}
        QTabBar::tab {{ padding: 8px 20px; color: {theme.secondary_text}; border-bottom: 3px solid {theme.panel}; }}
        QTabBar::tab:selected {{ color: {theme.text}; border-bottom-color: {theme.accent}; }}
        QMenu {{ background: {theme.panel}; border: 1px solid {theme.border}; padding: 6px; }}
        QMenu::item {{ padding: 3px 20px; }}
        QMenu::separator {{ height: 1px; margin: 4px 10px; background: {theme.border}; }}
        QMenu::item:disabled {{ color: {theme.disabled_text}; }}
        QMenu::item:selected {{ background: {theme.accent}; color: {theme.on_accent}; }}
        QLabel[role="title"] {{ font-size: 38px; font-weight: bold; }}
        QLabel[role="heading"] {{ font-size: 21px; font-weight: bold; }}
        QLabel[role="emphasis"] {{ font-size: 18px; font-weight: bold; color: {theme.accent}; }}
        QLabel[role="secondary"] {{ color: {theme.secondary_text}; }}
        QLabel[role="error"] {{ color: {theme.negative}; font-weight: bold; }}
    """
