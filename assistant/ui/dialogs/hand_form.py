"""A form for a whole hand: to check one without a night, or to correct one that was played."""

from dataclasses import replace
from html import escape

from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QScrollArea, QTabWidget, QTextBrowser, QWidget

from assistant.night.ledger import CorrectionEffect, compute_correction_effect
from assistant.night.table import PlayedHand
from assistant.presentation.forms import HandForm, PlayerForm, create_blank_form, create_form, price_holding
from assistant.presentation.i18n import format_game_name, format_signed, tr, translate
from assistant.presentation.session import Session
from assistant.rules.fields import DEALER
from assistant.rules.game import Game
from assistant.rules.house_rules import HouseRules
from assistant.rules.payments import Settlement
from assistant.rules.record import Record, ToppanRecord, settle_record
from assistant.ui.theme import scale_px
from assistant.ui.widgets import (
    Button,
    Dialog,
    create_column,
    create_label,
    create_line_edit,
    create_row,
    show_errors_in,
    wrap_layout,
)


class HandEditor(QWidget):
    """Recomputes the settlement after every edit. `record` is None while the hand cannot be settled."""

    def __init__(self, form: HandForm) -> None:
        super().__init__()
        self._form = form
        self.record: Record | None = None
        is_kyutenhan = form.game is Game.KYUTENHAN
        self._example_hand = "JS 10D" if is_kyutenhan else "7p 0m"
        self.fields = {
            "dealer": create_line_edit(tr("Dealer's hand"), form.dealer, "5H 3C" if is_kyutenhan else "3s 2z 6p"),
            "ante": create_line_edit(tr("Table's ante"), form.ante, width=110),
        }
        if not is_kyutenhan:
            self.fields["bank"] = create_line_edit(tr("Bank"), form.bank, "6000", 130)
            self.fields["dora_indicator"] = create_line_edit(tr("Indicator"), form.dora_indicator, "4m", 90)
        self._headings = {
            "name": tr("Name"),
            "hand": tr("Hand, hidden piece first"),
            "ante": tr("Ante"),
            "bet": tr("Bet"),
        }
        if not is_kyutenhan:
            self._headings |= {"called_at": tr("Called at tile"), "bankroll": tr("Bankroll")}
        self.rows: list[tuple[dict[str, QLineEdit], QCheckBox]] = []
        self._grid = QGridLayout()
        self._grid.setColumnStretch(1, 1)
        for column_index, text in enumerate(self._headings.values()):
            self._grid.addWidget(create_label(text, "secondary", wrap=False), 0, column_index)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._player_area = QScrollArea()
        self._player_area.setWidgetResizable(True)
        rows = create_column(self._grid, None)
        rows.setContentsMargins(0, 0, 0, 0)
        self._player_area.setWidget(wrap_layout(rows))
        self.result_view = QTextBrowser()
        self.result_view.setAccessibleName(tr("Settlement"))
        self.result_view.setPlaceholderText(tr("The settlement appears here as you type."))
        self.error_label = create_label(role="error")
        self._add_button = Button(tr("Add a player"), self._add_blank_player)
        header = create_row(
            *(
                create_column(create_label(edit.accessibleName(), "secondary", wrap=False), edit)
                for edit in self.fields.values()
            )
        )
        header.setStretch(0, 1)
        result_column = create_column(self.result_view, self.error_label)
        layout = create_row(create_column(header, self._player_area, create_row(self._add_button, None)), result_column)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        for widget in (self.result_view, self.error_label):
            widget.setFixedWidth(scale_px(380))
        for edit in self.fields.values():
            edit.textChanged.connect(self._update_settlement)
        for player in form.players:
            self._add_player(player)
        self._update_settlement()

    def _add_blank_player(self) -> None:
        self._add_player(PlayerForm(challenged=True))
        self.rows[-1][0]["name"].setFocus()

    def _add_player(self, player: PlayerForm) -> None:
        row_index, is_kyutenhan = len(self.rows) + 1, self._form.game is Game.KYUTENHAN
        placeholders = {
            "name": tr("Player {number}", number=row_index),
            "hand": self._example_hand,
            "called_at": tr("last"),
        }
        placeholders |= {"ante": tr("table's"), "bet": "" if is_kyutenhan else tr("fold")}
        edits = {}
        for column_index, (key, text) in enumerate(self._headings.items()):
            width = {"name": 140, "hand": None}.get(key, 96)
            edit = edits[key] = create_line_edit(text, getattr(player, key), placeholders.get(key, ""), width)
            edit.textChanged.connect(self._update_settlement)
            self._grid.addWidget(edit, row_index, column_index)
        challenged_box = QCheckBox(tr("Challenged"))
        challenged_box.setChecked(player.challenged)
        challenged_box.toggled.connect(self._update_settlement)
        if is_kyutenhan:
            self._grid.addWidget(challenged_box, row_index, len(edits))
        self.rows.append((edits, challenged_box))
        self._add_button.setEnabled(len(self.rows) < self._form.game.max_people - 1)

    def _read_form(self) -> HandForm:
        players = [
            PlayerForm(challenged=box.isChecked(), **{key: edit.text() for key, edit in edits.items()})
            for edits, box in self.rows
        ]
        form = replace(self._form, players=players)
        for key, edit in self.fields.items():
            setattr(form, key, edit.text())
        return form

    def _update_settlement(self) -> None:
        self.record, form = None, self._read_form()
        self.result_view.clear()
        self.error_label.clear()
        players = {number: player for number, player in enumerate(form.players, 1) if player.hand.strip()}
        with show_errors_in(self.error_label):
            if form.dealer.strip() and players:
                settlement = settle_record(record := form.to_record())
                self.record = record
                self.result_view.setHtml(_render_settlement_html(record, settlement))
            elif players:
                self.result_view.setHtml("".join(_render_price_html(form, *item) for item in players.items()))
        self.on_settlement_updated()

    def on_settlement_updated(self) -> None:
        """Hook for subclasses, called after each edit."""


def _render_result_html(heading: str, detail: str) -> str:
    style = f"font-size: {scale_px(22)}px; white-space: pre-wrap"
    return f'<p><b style="{style}">{escape(heading)}</b><br>{escape(detail)}</p>'


def _render_price_html(form: HandForm, number: int, player: PlayerForm) -> str:
    value, payout = price_holding(form, player)
    return _render_result_html(f"{player.name.strip() or tr('Player {number}', number=number)}   {value}", payout)


def _render_settlement_html(record: Record, settlement: Settlement) -> str:
    dealer = record.dealer_name or tr("Dealer")
    caps = settlement.format_cap_reasons(record.bank, translate) if isinstance(record, ToppanRecord) else []
    rows = [(payment.name, payment.points, payment.format_reason(translate)) for payment in settlement.payments]
    required_count = settlement.required_challenges
    rows.append(
        (
            dealer,
            settlement.net[DEALER],
            tr("{required} challenges required", required=required_count) if required_count else " ".join(caps),
        )
    )
    return "".join(_render_result_html(f"{name}   {format_signed(points)}", reason) for name, points, reason in rows)


class CheckHandDialog(Dialog):
    def __init__(self, parent: QWidget, game: Game, rules: HouseRules) -> None:
        super().__init__(parent, tr("Check a hand"), 1300, 660)
        self.editors = {tab_game: HandEditor(create_blank_form(tab_game, rules)) for tab_game in Game}
        tabs = QTabWidget()
        for tab_game, editor in self.editors.items():
            tabs.addTab(editor, format_game_name(tab_game))
        tabs.setCurrentWidget(self.editors[game])
        hint = tr("Leave the dealer blank to price a single hand. Type ? for a piece that was never shown.")
        self.set_content(create_column(tabs, create_label(hint, "secondary")))
        self.editors[game].fields["dealer"].setFocus()


class _CorrectionEditor(HandEditor):
    def __init__(self, session: Session, hand: PlayedHand, record: Record) -> None:
        self._session, self._hand = session, hand
        self.effect_label = create_label(role="heading")
        super().__init__(create_form(record))

    def on_settlement_updated(self) -> None:
        self.effect_label.clear()
        if self.record:
            effect = compute_correction_effect(
                self._session.night.create_correction(self._hand.number, self.record), self._session.table
            )
            self.effect_label.setText("\n".join(_format_effect(effect)))


def _format_effect(effect: CorrectionEffect) -> list[str]:
    debts = [
        tr("{payer} owes {payee} {points}", payer=payer, payee=payee, points=points)
        for payer, payee, points in effect.transfers
    ]
    lines = [" · ".join(debts) or tr("No payment changes.")]
    if effect.later_hands_keep_bank:
        lines.append(tr("Later hands stay as they were played, on the bank as it then stood."))
    return lines


class CorrectionDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, hand: PlayedHand, record: Record) -> None:
        super().__init__(parent, tr("Correct hand {number}", number=hand.number), 1300, 680)
        self._session, self._hand_number = session, hand.number
        self.editor = _CorrectionEditor(session, hand, record)
        self.set_content(
            create_column(self.editor, self.editor.effect_label),
            Button(tr("Save the correction"), self._save_correction, "primary"),
        )

    def _save_correction(self) -> None:
        with show_errors_in(self.error_label):
            if not self.editor.record:
                self.error_label.setText(self.editor.error_label.text())
                return
            correction = self._session.night.create_correction(self._hand_number, self.editor.record)
            effect = compute_correction_effect(correction, self._session.table)
            self._session.enter_or_raise(correction)
            self._session.show_notice(lambda: " ".join(_format_effect(effect)))
            self.accept()
