"""A second, full-screen window with no controls."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QWidget

from assistant.presentation.controls import Controls
from assistant.presentation.i18n import tr
from assistant.ui.board.view import Board


class SpectatorWindow(Board):
    """Forwards keys to `key_target`, because on a single screen it covers the main window."""

    def __init__(self, controls: Controls, key_target: QWidget) -> None:
        super().__init__(controls, is_spectator=True)
        self._key_target = key_target
        self.setWindowTitle(tr("TV window"))
        self.setCursor(Qt.CursorShape.BlankCursor)

    def show_on_other_screen(self) -> None:
        main_screen = self._key_target.screen()
        screen = next((screen for screen in QGuiApplication.screens() if screen is not main_screen), main_screen)
        self.setScreen(screen)
        self.setGeometry(screen.geometry())
        self.showFullScreen()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close()
        else:
            self._key_target.keyPressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.close()
