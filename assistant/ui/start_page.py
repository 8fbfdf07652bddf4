"""The start page: the game, the names and the start button."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QButtonGroup, QSizePolicy, QWidget

from assistant.errors import InputError
from assistant.night.events import Event
from assistant.night.seating import get_default_buy_in
from assistant.night.table import Table
from assistant.presentation.error_messages import format_error
from assistant.presentation.forms import create_start_events, generate_default_name, parse_amount, parse_names
from assistant.presentation.i18n import format_game_name, tr
from assistant.presentation.seat_positions import arrange_seats
from assistant.presentation.settings import SettingsStore
from assistant.rules.game import MIN_PEOPLE, Game
from assistant.rules.house_rules import HouseRules
from assistant.ui.board.painter import ASPECT_RATIOS, CENTER, Painter
from assistant.ui.dialogs.amounts import create_bankrolls_dialog
from assistant.ui.dialogs.house_rules import HouseRulesDialog
from assistant.ui.theme import get_dialog_zoom, get_theme, scale_px
from assistant.ui.widgets import (
    Button,
    create_column,
    create_label,
    create_line_edit,
    create_row,
    show_errors_in,
    wrap_layout,
)

_SAMPLE_PIECES = {Game.KYUTENHAN: ("JS", "9H"), Game.TOPPAN: ("0p", "5s", "1z")}


class SeatingPreview(QWidget):
    """Draws the typed names around a table."""

    def __init__(self) -> None:
        super().__init__()
        self.game = Game.KYUTENHAN
        self.names: list[str] = []
        self.setAccessibleName(tr("The seats, clockwise"))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(scale_px(360), scale_px(260))
        self.setMaximumHeight(scale_px(460))

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, bounds = get_theme(), QRectF(0, 0, self.width() / get_dialog_zoom(), self.height() / get_dialog_zoom())
        names = [*self.names, *[""] * (MIN_PEOPLE - len(self.names))][: self.game.max_people]
        with Painter(self, get_dialog_zoom()) as painter:
            painter.draw_panel(bounds.adjusted(2, 30, -2, -30), theme.table, 110, theme.table_border, 4)
            boxes, _ = arrange_seats(len(names), bounds.width(), bounds.height())
            for seat, (name, box) in enumerate(zip(names, boxes, strict=True), 1):
                y_fraction = (box.y + box.height / 2) / bounds.height()
                y = 4 if y_fraction < 0.45 else bounds.height() - 60 if y_fraction > 0.55 else bounds.center().y() - 28
                width = min(box.width, 170)
                name_box = QRectF(box.x + (box.width - width) / 2, y, width, 56)
                painter.draw_panel(name_box, theme.seat, 12, theme.border, 2)
                painter.draw_text(name_box.adjusted(0, 4, 0, -36), str(seat), 13, theme.secondary_text, CENTER)
                painter.draw_text(name_box.adjusted(6, 18, -6, -4), name, 21, align=CENTER, is_bold=True)
            pieces, height = _SAMPLE_PIECES[self.game], bounds.height() * 0.3
            width = height * ASPECT_RATIOS[self.game]
            for index, piece in enumerate(pieces):
                x = bounds.center().x() + (index - len(pieces) / 2) * (width + 8) + 4
                painter.draw_piece(QRectF(x, bounds.center().y() - height / 2, width, height), self.game, piece)


class StartPage(QWidget):
    def __init__(
        self, settings_store: SettingsStore, on_start: Callable[[list[Event]], None], extra_buttons: Sequence[Button]
    ) -> None:
        super().__init__()
        self._settings_store, self._on_start = settings_store, on_start
        settings = settings_store.settings
        descriptions = {Game.KYUTENHAN: tr("cards, to 9.5"), Game.TOPPAN: tr("mahjong tiles, to 10.5")}
        self.game_buttons = {
            game: Button(f"{format_game_name(game)}\n{descriptions[game]}", partial(self._select_game, game), "choice")
            for game in Game
        }
        group = QButtonGroup(self)
        for button in self.game_buttons.values():
            button.setCheckable(True)
            group.addButton(button)
        self.game_buttons[settings.game].setChecked(True)
        self.names_edit = create_line_edit(tr("Names"), ", ".join(settings.names), tr("Aki, Ben, Chie, Dan"))
        self.names_edit.end(False)
        self.names_edit.setProperty("role", "large")
        self.points_edit = create_line_edit(tr("Points each"), width=130)
        self.chip_edit = create_line_edit(tr("Smallest chip"), width=130)
        self._chip_label = create_label(tr("Smallest chip"), "secondary", wrap=False)
        self._points_by_name: dict[str, int] = {}
        self._points_label = create_label(role="secondary")
        self.seating_preview, self.error_label = (
            SeatingPreview(),
            create_label(format_error(settings_store.error), "error"),
        )
        self.names_edit.textChanged.connect(self._update_preview)
        for edit in (self.names_edit, self.points_edit, self.chip_edit):
            edit.returnPressed.connect(self.start_night)
        start_button = Button(tr("Start the night"), self.start_night, "primary")
        start_button.setProperty("large", True)
        form = create_column(
            create_label(tr("Dealer Assistant"), "title"),
            create_label(tr("1  Choose the game"), "heading"),
            create_row(*self.game_buttons.values()),
            create_label(tr("2  Name everyone, clockwise"), "heading"),
            create_row(self.names_edit, Button(tr("+ Seat"), self._add_seat)),
            create_row(
                create_label(tr("Points each"), "secondary", wrap=False),
                self.points_edit,
                Button(tr("Per person…"), self._open_bankrolls),
                None,
                Button(tr("House rules…"), self._open_house_rules),
            ),
            self._points_label,
            create_row(self._chip_label, self.chip_edit, None),
            self.error_label,
            start_button,
        )
        form.setSpacing(scale_px(14))
        form_widget = wrap_layout(form)
        form_widget.setFixedWidth(scale_px(560))
        content = create_row(form_widget, self.seating_preview)
        content.setSpacing(scale_px(40))
        page = wrap_layout(create_column(None, content, None, create_row(None, *extra_buttons, None)))
        page.setMaximumSize(scale_px(1280), scale_px(760))
        page.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        layout = create_row(page)
        layout.setContentsMargins(24, 0, 24, 20)
        self.setLayout(layout)
        self.setFocusProxy(self.names_edit)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._show_chip_unit()
        self._update_preview()

    def start_night(self) -> None:
        with show_errors_in(self.error_label):
            names, points = parse_names(self.names_edit.text()), parse_amount(self.points_edit.text())
            self._apply_rules(rules := self._read_rules())
            self._on_start(
                create_start_events(self._settings_store.settings.game, names, rules, points, self._points_by_name)
            )

    def _read_rules(self) -> HouseRules:
        rules, points = self._settings_store.settings.rules, parse_amount(self.chip_edit.text())
        return rules.with_chip_unit(rules.toppan_ante if points is None else points)

    def _show_chip_unit(self) -> None:
        rules = self._settings_store.settings.new_night_rules
        self.chip_edit.setPlaceholderText(f"{rules.toppan_ante:,}")
        self.chip_edit.setText("" if rules.toppan.chip_unit == rules.toppan_ante else str(rules.toppan.chip_unit))

    def _open_bankrolls(self) -> None:
        with show_errors_in(self.error_label):
            settings = self._settings_store.settings
            points = parse_amount(self.points_edit.text()) or get_default_buy_in(Table(settings.game, settings.rules))
            if not (names := parse_names(self.names_edit.text())[: settings.game.max_people]):
                raise InputError("Type the names first")

            def store_amounts(amounts: dict[str, int]) -> None:
                self._points_by_name = {name: amount for name, amount in amounts.items() if amount != points}
                self._update_preview()

            create_bankrolls_dialog(
                self, {name: self._points_by_name.get(name, points) for name in names}, store_amounts
            ).open()

    def copy_input_from(self, other_page: StartPage) -> None:
        self.names_edit.setText(other_page.names_edit.text())
        self.points_edit.setText(other_page.points_edit.text())
        self.chip_edit.setText(other_page.chip_edit.text())
        self.error_label.setText(other_page.error_label.text())
        self._points_by_name = other_page._points_by_name
        self._update_preview()

    def _add_seat(self) -> None:
        names = parse_names(self.names_edit.text())
        self.names_edit.setText(", ".join([*names, generate_default_name(names)]))

    def _select_game(self, game: Game) -> None:
        self._settings_store.update_settings(game=game)
        self._points_by_name = {}  # they were in the other game's points
        self._update_preview()
        self.names_edit.setFocus()

    def _open_house_rules(self) -> None:
        with show_errors_in(self.error_label):
            HouseRulesDialog(self, self._settings_store.settings.game, self._read_rules(), self._apply_rules).open()

    def _apply_rules(self, rules: HouseRules) -> None:
        self._settings_store.update_settings(rules=rules, has_chosen_chip=True)
        self._show_chip_unit()
        self._update_preview()

    def _update_preview(self) -> None:
        settings = self._settings_store.settings
        self.points_edit.setPlaceholderText(f"{get_default_buy_in(Table(settings.game, settings.rules)):,}")
        self.seating_preview.game, self.seating_preview.names = settings.game, parse_names(self.names_edit.text())
        self.seating_preview.update()
        self._points_label.setText(", ".join(f"{name} {points:,}" for name, points in self._points_by_name.items()))
        self._points_label.setVisible(bool(self._points_by_name))
        for widget in (self._chip_label, self.chip_edit):
            widget.setVisible(settings.game is Game.TOPPAN)
