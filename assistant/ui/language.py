"""Applying the language setting to the application's text and to Qt's own."""

from functools import cache
from typing import Literal

from PySide6.QtCore import QCoreApplication, QLibraryInfo, QLocale, QTranslator

from assistant.presentation.i18n import Language, set_default_language


def apply_language(language: Language | Literal["system"]) -> None:
    if language == "system":
        language = "ja" if QLocale.system().uiLanguages()[0].startswith("ja") else "en"
    set_default_language(language)
    QCoreApplication.removeTranslator(_load_qt_translator())
    if language == "ja":
        QCoreApplication.installTranslator(_load_qt_translator())


@cache
def _load_qt_translator() -> QTranslator:
    """Return the Japanese for Qt's file dialogs and context menus."""
    translator = QTranslator()
    translator.load("qtbase_ja", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath))
    return translator
