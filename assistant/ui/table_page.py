"""The page on which a night is played: the board and its action bar."""

import unicodedata
from string import ascii_uppercase

from PySide6.QtCore import Qt
from PySide6.QtGui import QInputMethodEvent, QKeyEvent
from PySide6.QtWidgets import QWidget

from assistant.presentation import prompt
from assistant.presentation.controls import DIGITS, Controls
from assistant.presentation.session import Session
from assistant.ui.action_bar import ActionBar
from assistant.ui.board.view import Board
from assistant.ui.widgets import create_column

_NAMED_KEYS: dict[int, str] = {
    Qt.Key.Key_Return: prompt.ENTER,
    Qt.Key.Key_Enter: prompt.ENTER,
    Qt.Key.Key_Space: prompt.ENTER,
    Qt.Key.Key_Tab: prompt.TAB,
    Qt.Key.Key_Escape: prompt.ESCAPE,
    Qt.Key.Key_Delete: prompt.DELETE,
    Qt.Key.Key_Backspace: prompt.BACKSPACE,
    Qt.Key.Key_Left: prompt.LEFT,
    Qt.Key.Key_Right: prompt.RIGHT,
    Qt.Key.Key_Up: prompt.UP,
    Qt.Key.Key_Down: prompt.DOWN,
}
_REPEATABLE_KEYS = (prompt.LEFT, prompt.RIGHT, prompt.UP, prompt.DOWN, prompt.BACKSPACE)
_COMMAND_MODIFIERS = (
    Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.MetaModifier
)
# The characters that the digit and letter keys produce in kana input mode.
_KANA_KEYS = "ぬふあうえおやゆよわちこそしいはきくにまのりもみらせたすとかなひてさんつ"
_KATAKANA_KEYS = "".join(chr(ord(kana) + ord("ア") - ord("あ")) for kana in _KANA_KEYS)
_KANA_TRANSLATION = str.maketrans(_KANA_KEYS + _KATAKANA_KEYS, 2 * (DIGITS + ascii_uppercase))


class TablePage(QWidget):
    """It accepts no text input, so Qt disables the IME while it has focus. Full-width characters work too."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.controls = Controls(session)
        self.board = Board(self.controls)
        self.action_bar = ActionBar()
        layout = create_column(self.board, self.action_bar)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        self.setLayout(layout)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def refresh(self, *, show_odds: bool) -> None:
        self.controls = Controls(self.session)
        self.board.set_controls(self.controls, show_odds=show_odds)
        self.setAccessibleName(self.board.accessibleName())
        self.setAccessibleDescription(self.board.accessibleDescription())
        self.action_bar.set_actions(self.controls.game, self.controls.keypad_actions, self.controls.actions)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key_name = _NAMED_KEYS.get(event.key())
        if event.modifiers() & _COMMAND_MODIFIERS or (event.isAutoRepeat() and key_name not in _REPEATABLE_KEYS):
            event.ignore()
        elif key_name:
            self.controls.press_key(key_name)
        else:
            self._press_characters(event.text())

    def focusNextPrevChild(self, forward: bool) -> bool:
        return False  # Tab is one of the table's keys

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self._press_characters(event.commitString())

    def _press_characters(self, text: str) -> None:
        for key in unicodedata.normalize("NFKC", text).upper().translate(_KANA_TRANSLATION):
            self.controls.press_key(key)
