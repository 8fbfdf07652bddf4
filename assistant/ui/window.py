"""The main window: the start page or the table page, the toolbar, and the commands."""

import gc
from collections.abc import Set
from functools import partial, reduce
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QAction, QCloseEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from assistant.errors import DamagedNightError, InputError
from assistant.night import events as e
from assistant.night.catalog import choose_new_night_path, list_night_paths
from assistant.night.night import Night
from assistant.night.reducer import apply_event
from assistant.night.table import Table
from assistant.presentation.i18n import format_game_name, get_language, tr
from assistant.presentation.prompt import Action
from assistant.presentation.session import Session
from assistant.presentation.settings import SettingsStore
from assistant.rules.game import Game
from assistant.rules.house_rules import HouseRules, KyutenhanRules
from assistant.ui.action_bar import ActionBar
from assistant.ui.board.painter import prerender_pieces
from assistant.ui.board.view import Board
from assistant.ui.camera.controller import CameraController
from assistant.ui.commands import Command, create_commands
from assistant.ui.dialogs import factory
from assistant.ui.jobs import SlicedTask
from assistant.ui.language import apply_language
from assistant.ui.spectator_window import SpectatorWindow
from assistant.ui.start_page import StartPage
from assistant.ui.table_page import TablePage
from assistant.ui.theme import apply_theme, get_dialog_zoom
from assistant.ui.wake_lock import WakeLock
from assistant.ui.widgets import Button, Dialog, create_column, show_errors_in
from assistant.vision.calibration.layout import Layout

if TYPE_CHECKING:
    from assistant.ui.phones import Phones

DESIGN_SIZE = (1366, 730)
MAX_BLOCKING_OPEN_BYTES = 1 << 20  # a larger night is opened on a thread


class MainWindow(QWidget):
    def __init__(self, settings_store: SettingsStore) -> None:
        super().__init__()
        self.settings_store = settings_store
        self.session: Session | None = None
        self.page: StartPage | TablePage | None = None
        self.spectator_window: SpectatorWindow | None = None
        self.camera: CameraController | None = None
        self.phones: Phones | None = None
        self._wake_lock: WakeLock | None = None
        self.commands: dict[str, Command] = {}
        self._submenus: dict[str, QMenu] = {}
        self._alerts: Set[object] = set()
        self.toolbar, self.menu = ActionBar(is_flat=True), QMenu(self)
        self._layout = create_column(self.toolbar)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(0)
        self.setLayout(self._layout)
        self.setMinimumSize(1000, 600)
        self.resize(*DESIGN_SIZE)
        self._apply_appearance()
        self._show_page()
        SlicedTask(self).run_steps(chain(prerender_pieces(), factory.import_dialogs()))

    # Nights

    def resume_night(self) -> None:
        """Reopen the night that was interrupted, if there is one."""
        path = self.settings_store.settings.open_night
        if path and path.exists():
            self._open_from_start_page(path)

    def start_night(self, events: list[e.Event]) -> None:
        reduce(apply_event, events, Table())  # validate first, so that an error leaves no empty night file
        night = Night(choose_new_night_path(), with_backup=True)
        try:
            night.enter(*events)
        except InputError:
            night.close()
            raise
        self.attach_session(Session(night))

    def open_night(self, path: Path) -> None:
        if path.is_file() and not path.stat().st_size:  # `Night` would start a new night in it
            raise DamagedNightError("{path}: the file is empty", path=path)
        self.attach_session(Session(Night(path, with_backup=True)))

    def open_night_or_offer_recovery(self, path: Path) -> None:
        """Dialogs are deferred until the window is shown, and until the dialog that chose `path` has closed."""
        from assistant.ui.dialogs.nights import OpeningDialog
        from assistant.ui.dialogs.recovery import RecoveryDialog

        def offer_recovery() -> None:
            QTimer.singleShot(0, self, lambda: RecoveryDialog(self, path, self.open_night).open())

        def attach_night(night: Night) -> None:
            self.attach_session(Session(night))

        if path.is_file() and path.stat().st_size > MAX_BLOCKING_OPEN_BYTES:
            QTimer.singleShot(0, self, lambda: OpeningDialog(self, path, attach_night, offer_recovery).open())
            return
        try:
            self.open_night(path)
        except DamagedNightError:
            offer_recovery()

    def start_counter(self) -> None:
        night, rules = Night(), HouseRules(kyutenhan=KyutenhanRules(reshuffle="when_low"))
        night.enter(e.Start(game=self.settings_store.settings.game), e.SetRules(rules=rules))
        self.attach_session(Session(night, is_counter_mode=True))

    def start_demo(self, game: Game | None = None) -> None:
        from assistant.ui.camera.demo import Demo

        Demo(self, game or self.settings_store.settings.game)

    def attach_session(self, session: Session, *, start_camera: bool = True) -> None:
        """Show `session`. With `start_camera`, also start the camera that was last set up."""
        self._close_night()
        self.session, self.camera = session, CameraController(session)
        self._wake_lock = WakeLock()
        session.listeners.append(self.refresh)
        session.open_dialog = self.open_dialog
        if session.night.path:
            self.settings_store.update_settings(open_night=session.night.path.resolve())
        self._show_page()
        settings = self.settings_store.settings
        if start_camera and settings.camera and not session.is_counter_mode:
            self.start_camera(settings.camera, settings.layout)

    def start_camera(self, source: str, layout: Layout | None) -> None:
        assert self.camera
        self.camera.start_source(source, layout, self.settings_store.settings.sets)

    def set_phones(self, phones: Phones | None) -> None:
        """Stop the current phone server, if any, and show `phones` until the night is closed."""
        if self.phones:
            self.phones.stop()
        self.phones = phones
        self._reload_page()

    def show_start_page(self) -> None:
        self._close_night()
        self._show_page()

    def _close_night(self, *, can_resume: bool = False) -> None:
        session, self.session = self.session, None
        if self.spectator_window:
            self.spectator_window.close()
            self.spectator_window = None
        if not session:
            return
        session.listeners.clear()
        if self.phones:
            self.phones.stop()
            self.phones = None
        if self._wake_lock:
            self._wake_lock.release()
        if self.camera:
            self.camera.stop()
            self.camera = None
        table, path = session.table, session.night.path
        if path:
            names = tuple(person.name for person in table.seated_people)
            resume_path = path.resolve() if can_resume and table.hand else None
            self.settings_store.update_settings(game=table.game, names=names, rules=table.rules, open_night=resume_path)
        session.night.close()
        gc.unfreeze()  # see `app._collect_garbage`

    def _open_from_start_page(self, path: Path) -> None:
        if isinstance(self.page, StartPage):
            with show_errors_in(self.page.error_label):
                self.open_night_or_offer_recovery(path)

    # Display

    @property
    def boards(self) -> list[Board]:
        page_boards = [self.page.board] if isinstance(self.page, TablePage) else []
        return [*page_boards, self.spectator_window] if self.spectator_window else page_boards

    def refresh(self) -> None:
        page, settings = self.page, self.settings_store.settings
        if isinstance(page, TablePage):
            table = page.session.table
            if table.game is not page.controls.game:
                self._install_commands()
            page.session.is_showdown_only = settings.showdown_only
            page.refresh(show_odds=settings.odds)
            for board in self.boards:
                board.bearings = self.camera.bearings if self.camera else ()
                board.qr_code = self.phones.qr_code if self.phones and self.phones.has_free_seat else None
            if self.spectator_window:
                self.spectator_window.set_controls(page.controls, show_odds=settings.odds)
            alerts = {(table.shuffle_reason or table.may_need_shuffle) and "shuffle", page.session.referee.question} - {
                None,
                False,
            }
            if settings.sound and alerts - self._alerts:
                QApplication.beep()
            self._alerts = alerts
        for action in self.actions():
            action.setEnabled(self.commands[action.objectName()].is_enabled())
        self._update_toolbar()

    def _update_toolbar(self) -> None:
        session, left_actions = self.session, []
        names = ["rules", "language", "menu"]
        if session and self.camera:
            table = session.table
            number = table.hands_played + (not session.displayed_settled_hand)
            title = tr("Counter") if session.is_counter_mode else tr("Hand {number}", number=number)
            title = table.title or tr("Standings") if table.is_ended else title
            left_actions = [
                Action(f"{format_game_name(table.game)} · {title}", "", partial(self.open_dialog, "rules")),
                Action(self.camera.status_text, "", self.commands.get("camera", self.commands["start_page"]).callback),
            ]
            if (toggle := self.commands.get("showdown_only")) and not session.is_camera_active:
                left_actions.append(
                    Action(tr("Entry: showdown") if toggle.is_checked else tr("Entry: full"), "", toggle.callback)
                )
            names = ["undo", "redo", "shuffle", "people", "ledger", "phones", "spectator_window", "shortcuts", "menu"]
            names[-1:-1] = ["start_page"] if session.is_counter_mode else []
        selected = [self.commands[name] for name in names if name in self.commands]
        self.toolbar.set_actions(
            Game.KYUTENHAN,
            left_actions,
            [Action(command.label, "", command.callback, is_enabled=command.is_enabled()) for command in selected],
        )

    def _show_page(self) -> None:
        if self.page:
            self.page.hide()
            self.page.deleteLater()
        self.page = (
            TablePage(self.session)
            if self.session
            else StartPage(self.settings_store, self.start_night, self._create_start_page_buttons())
        )
        self._layout.addWidget(self.page, 1)
        self.page.show()
        self.page.setFocus()
        self._install_commands()
        self._scale_action_bars()
        self.refresh()

    def _create_start_page_buttons(self) -> list[Button]:
        latest_paths = list_night_paths()[:1]
        return [
            *(
                Button(tr("Continue {night}", night=path.stem), partial(self._open_from_start_page, path))
                for path in latest_paths
            ),
            Button(tr("Past nights"), partial(self.open_dialog, "nights")),
            Button(tr("Season"), partial(self.open_dialog, "season")),
            Button(tr("Check a hand"), partial(self.open_dialog, "check")),
            Button(tr("Counter only"), self.start_counter),
            Button(tr("Watch a demo"), self.start_demo),
        ]

    def _install_commands(self) -> None:
        for action in self.actions():
            self.removeAction(action)
            action.deleteLater()
        self.menu.clear()
        for submenu in self._submenus.values():
            submenu.deleteLater()
        self._submenus = {}
        groups = create_commands(self)
        self.commands = {command.name: command for group in groups for command in group}
        for group in groups:
            for command in group:
                action = QAction(command.label, self)
                action.setObjectName(command.name)
                action.setShortcuts([QKeySequence(shortcut) for shortcut in command.shortcuts])
                action.setCheckable(command.is_checked is not None)
                action.setChecked(bool(command.is_checked))
                action.triggered.connect(lambda _=False, callback=command.callback: callback())
                self.addAction(action)
                if command.submenu and command.submenu not in self._submenus:
                    self._submenus[command.submenu] = QMenu(command.submenu, self.menu)
                    self.menu.addMenu(self._submenus[command.submenu])
                if command.name != "menu":
                    self._submenus.get(command.submenu, self.menu).addAction(action)
            self.menu.addSeparator()
        if self.spectator_window:
            self.spectator_window.addActions(self.actions())

    def _apply_appearance(self) -> None:
        apply_language(self.settings_store.settings.language)
        apply_theme(self.settings_store.settings.theme, self._dialog_zoom)
        self.setWindowTitle(tr("Dealer Assistant"))

    @property
    def _zoom(self) -> float:
        return min(self.width() / DESIGN_SIZE[0], self.height() / DESIGN_SIZE[1])

    @property
    def _dialog_zoom(self) -> float:
        """`_zoom` rounded to eighths, because each change restyles every widget."""
        return max(0.75, int(self._zoom * 8 + 0.4) / 8)

    def _scale_action_bars(self) -> None:
        self.toolbar.set_zoom(self._zoom)
        if isinstance(self.page, TablePage):
            self.page.action_bar.set_zoom(self._zoom)

    def _reload_page(self) -> None:
        if isinstance(old_page := self.page, StartPage):
            self._show_page()
            assert isinstance(self.page, StartPage)
            self.page.copy_input_from(old_page)
        else:
            self._install_commands()
            self.refresh()

    # Commands

    def open_dialog(self, name: str) -> None:
        factory.create_dialog(name, self, self, self.commands.values()).open()

    def change_settings(self, **changes: object) -> None:
        self.settings_store.update_settings(**changes)
        if changes.keys() & {"language", "theme"}:
            self._apply_appearance()
        self._reload_page()

    @property
    def other_language_label(self) -> str:
        return "English" if get_language() == "ja" else "日本語 (Japanese)"

    def switch_language(self) -> None:
        self.change_settings(language="en" if get_language() == "ja" else "ja")

    def show_menu(self) -> None:
        self.menu.popup(self.mapToGlobal(QPoint(self.width() - self.menu.sizeHint().width(), self.toolbar.height())))

    def toggle_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def toggle_spectator_window(self) -> None:
        if self.spectator_window and self.spectator_window.isVisible():
            self.spectator_window.close()
        elif isinstance(self.page, TablePage):
            self.spectator_window = SpectatorWindow(self.page.controls, self.page)
            self.spectator_window.addActions(self.actions())
            self.spectator_window.show_on_other_screen()
            self.refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._scale_action_bars()
        if self._dialog_zoom != get_dialog_zoom():
            self._apply_appearance()
            self._reload_page()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._close_night(can_resume=True)
        for dialog in self.children():
            if isinstance(dialog, Dialog):
                dialog.reject()
