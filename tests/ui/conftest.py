import threading

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication

from assistant.night.night import Night
from assistant.presentation.session import Session
from assistant.presentation.settings import open_user_settings
from assistant.simulate.bots import play_night
from assistant.ui.app import get_application
from assistant.ui.board.painter import Painter
from assistant.ui.language import apply_language
from assistant.ui.widgets import Button
from assistant.ui.window import MainWindow

NAMED_KEYS = {
    "Enter": Qt.Key.Key_Return,
    "Esc": Qt.Key.Key_Escape,
    "Tab": Qt.Key.Key_Tab,
    "Back": Qt.Key.Key_Backspace,
    "Del": Qt.Key.Key_Delete,
    "←": Qt.Key.Key_Left,
    "→": Qt.Key.Key_Right,
    "↑": Qt.Key.Key_Up,
    "↓": Qt.Key.Key_Down,
}


class WindowDriver:
    """Operates the real window through key and mouse events."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window

    @property
    def table(self):
        return self.window.session.table

    @property
    def session(self):
        return self.window.session

    @property
    def seats(self):
        return {seat.name: seat for seat in self.window.page.board.seats}

    @property
    def prompt(self):
        return self.window.page.controls.prompt

    @property
    def dialog(self):
        return QApplication.activeModalWidget()

    def start_night(self, game="kyutenhan", names="Aki, Ben, Chie"):
        self.window.page.game_buttons[game].click()
        self.window.page.names_edit.setText(names)
        self.qtbot.keyClick(self.window.page.names_edit, Qt.Key.Key_Return)

    def type_keys(self, keys):
        for word in keys.split():
            if word in NAMED_KEYS:
                self.qtbot.keyClick(self.window.focusWidget(), NAMED_KEYS[word])
            else:
                self.qtbot.keyClicks(self.window.focusWidget(), word)

    def press_shortcut(self, keys):
        self.window.activateWindow()
        self.qtbot.waitUntil(self.window.isActiveWindow)
        self.qtbot.keySequence(self.window, QKeySequence(keys))

    def click_action(self, label_prefix):
        """Click the enabled action labeled `label_prefix`, or else the first whose label starts with it."""
        keys = [
            key
            for key in self.window.page.action_bar.visible_buttons + self.window.toolbar.visible_buttons
            if key.isEnabled()
        ]
        keys = [key for key in keys if key.accessibleName().startswith(label_prefix)]
        self.qtbot.mouseClick(
            min(keys, key=lambda key: key.accessibleName() != label_prefix), Qt.MouseButton.LeftButton
        )

    def click_board(self, name):
        board = self.window.page.board
        board.repaint()
        box = next(box for box, target_name, _ in board.click_targets if target_name == name)
        point = (box.topLeft() * 0.9 + box.center() * 0.1) * board.zoom
        self.qtbot.mouseClick(board, Qt.MouseButton.LeftButton, pos=point.toPoint())

    def click_button(self, text):
        next(
            button for button in (self.dialog or self.window.page).findChildren(Button) if button.text() == text
        ).click()

    def open_simulated_night(self, game, predicate, *, people_count=5, seed=1):
        """Open a simulated night at the first table state that satisfies `predicate`."""
        night = Night()
        for simulated_event in play_night(game, seed, 200, people_count):
            night.enter(simulated_event.event)
            if predicate(night.table):
                self.window.attach_session(Session(night))
                return
        raise AssertionError("no table state satisfies predicate")


@pytest.fixture
def open_window(qtbot):
    """pytest-qt closes each window when the test ends. No thread may outlive that."""

    def create_driver():
        get_application()
        settings_store = open_user_settings()
        if settings_store.settings.language == "system":
            settings_store.update_settings(language="en")
        window = MainWindow(settings_store)
        qtbot.addWidget(window)
        window.resume_night()
        window.show()
        return WindowDriver(qtbot, window)

    threads = set(threading.enumerate())
    yield create_driver
    apply_language("en")
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    qtbot.waitUntil(lambda: set(threading.enumerate()) <= threads, timeout=20_000)


@pytest.fixture
def driver(open_window):
    return open_window()


@pytest.fixture
def get_painted_texts(monkeypatch):
    """A function that repaints a widget and returns the strings that it draws."""
    texts, draw_text = [], Painter.drawText
    monkeypatch.setattr(Painter, "drawText", lambda painter, *args: (texts.append(args[-1]), draw_text(painter, *args)))

    def capture_texts(widget):
        texts.clear()
        widget.grab()
        return list(texts)

    return capture_texts
