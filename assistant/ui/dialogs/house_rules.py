"""House rules, and their presets."""

from collections.abc import Callable

from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from assistant.errors import InputError
from assistant.night.catalog import load_presets, save_preset
from assistant.presentation.error_messages import format_error
from assistant.presentation.forms import parse_amount
from assistant.presentation.i18n import format_game_name, tr
from assistant.rules.game import Game
from assistant.rules.house_rules import HouseRules
from assistant.ui.theme import scale_px
from assistant.ui.widgets import (
    Button,
    Dialog,
    create_column,
    create_combo_box,
    create_label,
    create_line_edit,
    create_row,
    show_errors_in,
)


def _describe_settings(game: Game) -> dict[str, tuple[str, dict[str, str] | None]]:
    """Return each setting's label and options. A setting without options is a number."""
    if game is Game.KYUTENHAN:
        return {
            "limit_basis": (
                tr("Bet limit"),
                {"table": tr("10 × the table's ante"), "own": tr("10 × the player's own ante")},
            ),
            "limit": (tr("Fixed table limit (optional)"), None),
            "quota_after_draw": (
                tr("Challenges after a draw"),
                {"half": tr("Half the players + draws"), "majority": tr("A majority + draws")},
            ),
            "both_bust": (tr("Both are bust"), {"player": tr("The player wins"), "dealer": tr("The dealer wins")}),
            "reshuffle": (tr("Shuffle"), {"every_round": tr("Every round"), "when_low": tr("When the deck is low")}),
        }
    return {
        "exchange_counts": (
            tr("The dealer must retire"),
            {"thresholds": tr("The sixth time the bank doubles or halves"), "hands": tr("After six hands")},
        ),
        "dora_redraw": (
            tr("A new dora indicator"),
            {"dealer": tr("For each dealer"), "shuffle": tr("After each shuffle"), "hand": tr("For each hand")},
        ),
        "dealer_bust_pays": (
            tr("A dealer's bust pays"),
            {"bet": tr("The bet only"), "with_dora": tr("The bet, doubled for dora and reds")},
        ),
        "chip_unit": (tr("Smallest chip"), None),
        "capped_remainder": (
            tr("Remainder when losses are cut to the bank"),
            {"dealer": tr("The dealer collects them"), "players": tr("The players keep them")},
        ),
    }


class HouseRulesDialog(Dialog):
    """`on_apply` receives the new rules, and raises InputError if they cannot be applied now."""

    def __init__(self, parent: QWidget, game: Game, rules: HouseRules, on_apply: Callable[[HouseRules], None]) -> None:
        super().__init__(parent, tr("House rules: {game}", game=format_game_name(game)), 760, 500)
        self._game, self._rules, self._on_apply = game, rules, on_apply
        self.ante_edit = create_line_edit(tr("Table's ante"))
        self.inputs: dict[str, QComboBox | QLineEdit] = {}
        form = QFormLayout()
        form.setSpacing(scale_px(12))
        form.addRow(tr("Table's ante"), self.ante_edit)
        for key, (text, options) in _describe_settings(game).items():
            self.inputs[key] = (
                create_combo_box(text, options)
                if options
                else create_line_edit(text, placeholder=tr("Same as the ante") * (key == "chip_unit"))
            )
            form.addRow(text, self.inputs[key])
        for edit in (self.ante_edit, *self.inputs.values()):
            if isinstance(edit, QLineEdit):
                edit.returnPressed.connect(self._apply_rules)
        self._presets, errors = load_presets()
        self.preset_box = create_combo_box(
            tr("Presets"), {"": tr("Load a preset…")} | {name: name for name in self._presets}
        )
        self.preset_box.setMinimumContentsLength(18)
        self.preset_box.activated.connect(self._load_preset)
        self.preset_name_edit = create_line_edit(tr("Preset's name"), placeholder=tr("Preset's name"))
        self.set_content(
            create_column(
                form,
                create_label(tr("A change never alters a hand already played."), "secondary"),
                None,
                create_row(self.preset_box, self.preset_name_edit, Button(tr("Save preset"), self._save_preset)),
            ),
            Button(tr("Use these rules"), self._apply_rules, "primary"),
        )
        self.error_label.setText("\n".join(map(format_error, errors)))
        self._show_rules(rules)

    def _show_rules(self, rules: HouseRules) -> None:
        self._rules = rules
        self.ante_edit.setText(str(rules.get_ante(self._game)))
        for key, widget in self.inputs.items():
            value = rules.model_dump()[self._game][key]
            if isinstance(widget, QComboBox):
                widget.setCurrentIndex(widget.findData(value))
            else:
                widget.setText("" if key == "chip_unit" and value == rules.toppan_ante else str(value or ""))

    def _read_rules(self) -> HouseRules:
        game_rules = {
            key: widget.currentData() if isinstance(widget, QComboBox) else parse_amount(widget.text())
            for key, widget in self.inputs.items()
        }
        ante = parse_amount(self.ante_edit.text())
        if game_rules.get("chip_unit", 0) is None:
            game_rules["chip_unit"] = ante or 1
        changes = {self._game.value: game_rules, f"{self._game}_ante": ante}
        return HouseRules.model_validate(self._rules.model_dump() | changes)

    def _load_preset(self) -> None:
        self._show_rules(self._presets.get(self.preset_box.currentData(), self._rules))

    def _save_preset(self) -> None:
        with show_errors_in(self.error_label):
            name = self.preset_name_edit.text().strip()[:100]
            if not name:
                raise InputError("Give it a name first")
            save_preset(name, rules := self._read_rules())
            if name not in self._presets:
                self.preset_box.addItem(name, name)
            self._presets[name] = rules
            self.preset_box.setCurrentIndex(self.preset_box.findData(name))

    def _apply_rules(self) -> None:
        with show_errors_in(self.error_label):
            self._on_apply(self._read_rules())
            self.accept()
