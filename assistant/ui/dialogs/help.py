"""The shortcuts dialog and the rules dialog."""

from PySide6.QtGui import QKeySequence, QTextCursor, QTextDocument
from PySide6.QtWidgets import QTabWidget, QTextBrowser, QWidget

from assistant.presentation.i18n import TEXTS_DIRECTORY, format_game_name, get_language, tr
from assistant.rules.game import Game
from assistant.ui.theme import scale_px
from assistant.ui.widgets import Dialog, TableList, create_row


def format_native_shortcut(shortcut: str) -> str:
    """Return `shortcut` in the platform's notation, such as ⌘ for Ctrl on macOS."""
    return QKeySequence(shortcut).toString(QKeySequence.SequenceFormat.NativeText)


class ShortcutsDialog(Dialog):
    def __init__(self, parent: QWidget, command_rows: list[list[str]]) -> None:
        super().__init__(parent, tr("Shortcuts"), 1320, 690)
        table_keys = TableList(tr("At the table"), [tr("At the table"), ""])
        table_keys.set_rows(
            [
                ["Enter", tr("The highlighted button")],
                ["A…K, S H D C", tr("A card: rank, then suit if you like. T is the 10")],
                ["0…9, M P S", tr("A tile: number, then suit. 0 is the red five")],
                ["1…7, Z", tr("East, South, West, North, White, Green, Red")],
                ["0…9  ↑ ↓", tr("An amount")],
                ["← →", tr("Choose a seat; to challenge, also by number")],
                ["C", tr("Challenge or call the chosen seat")],
                ["F", tr("Fold")],
                ["R", tr("Turn up a hidden tile; draw as the dealer")],
                ["X", tr("Sit out, end bidding, retire, confirm shuffle")],
                ["E", tr("Correct an entry of this hand")],
                ["D", tr("Correct the dora indicator")],
                ["Tab", tr("Add a missed piece")],
                ["Y U I O", tr("Answer a question; a seat at a showdown")],
                ["Z", tr("Accept every bet as the camera counted it")],
                ["W", tr("Show the reason for each payment")],
                ["Esc", tr("Cancel what is being typed")],
            ],
            -1,
        )
        columns = create_row(table_keys)
        for half in (command_rows[: len(command_rows) // 2], command_rows[len(command_rows) // 2 :]):
            command_list = TableList(tr("Anywhere"), [tr("Anywhere"), ""])
            command_list.set_rows(half, -1)
            command_list.setFixedWidth(scale_px(370))
            columns.addWidget(command_list)
        self.set_content(columns)


class RulesDialog(Dialog):
    def __init__(self, parent: QWidget, game: Game) -> None:
        super().__init__(parent, tr("Rules of the games"), 940, 680)
        tabs = QTabWidget()
        for tab_game in Game:
            page = QTextBrowser()
            page.setAccessibleName(format_game_name(tab_game))
            page.document().setDocumentMargin(scale_px(18))
            page.setMarkdown((TEXTS_DIRECTORY / f"{tab_game}.{get_language()}.md").read_text(encoding="utf-8"))
            _add_paragraph_spacing(page.document())
            tabs.addTab(page, format_game_name(tab_game))
        tabs.setCurrentIndex(list(Game).index(game))
        self.set_content(tabs)
        tabs.currentWidget().setFocus()


def _add_paragraph_spacing(document: QTextDocument) -> None:
    """Qt renders Markdown with no space between paragraphs."""
    block = document.begin()
    while block.isValid():
        cursor, block_format = QTextCursor(block), block.blockFormat()
        block_format.setTopMargin(scale_px(22) if block_format.headingLevel() > 1 else 2)
        block_format.setBottomMargin(2 if cursor.currentTable() else scale_px(10))
        block_format.setRightMargin(16)
        cursor.setBlockFormat(block_format)
        block = block.next()
