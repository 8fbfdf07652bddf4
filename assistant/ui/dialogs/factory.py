"""Creates a dialog by name. Dialog modules are imported late, so that the window opens sooner."""

from collections.abc import Iterable, Iterator
from importlib import import_module

from PySide6.QtWidgets import QWidget

from assistant.night.events import SetRules, SetTitle
from assistant.presentation.i18n import tr
from assistant.ui.commands import Command
from assistant.ui.protocols import WindowController
from assistant.ui.widgets import Dialog, TextDialog


def import_dialogs() -> Iterator[object]:
    """Import one module per step, so that opening the first dialog does not stall the window."""
    names = (
        "amounts",
        "debts",
        "hand_form",
        "help",
        "house_rules",
        "export_bar",
        "ledger",
        "nights",
        "people",
        "season",
    )
    return (import_module(f"{__package__}.{name}") for name in names)


def create_dialog(name: str, parent: QWidget, window: WindowController, commands: Iterable[Command]) -> Dialog:
    from assistant.ui.dialogs import amounts, debts, hand_form, help, house_rules, ledger, nights, people

    session, settings = window.session, window.settings_store.settings
    game, rules = (session.table.game, session.table.rules) if session else (settings.game, settings.new_night_rules)
    match name:
        case "check":
            return hand_form.CheckHandDialog(parent, game, rules)
        case "rules":
            return help.RulesDialog(parent, game)
        case "shortcuts":
            return help.ShortcutsDialog(
                parent,
                [
                    [help.format_native_shortcut(command.shortcuts[0]), command.label]
                    for command in commands
                    if command.shortcuts
                ],
            )
        case "nights":
            return nights.NightsDialog(parent, window.open_night_or_offer_recovery)
        case "season":
            from assistant.ui.dialogs.season import SeasonDialog

            return SeasonDialog(parent, game, session)
    assert session
    match name:
        case "camera":
            from assistant.ui.camera.setup import CameraSetupDialog

            return CameraSetupDialog(parent, window, session)
        case "phones":
            from assistant.ui.dialogs.phones import PhonesDialog

            return PhonesDialog(parent, window, session)
        case "people":
            return people.PeopleDialog(parent, session)
        case "bankrolls":
            return amounts.create_declaration_dialog(parent, session)
        case "overrule" if session.table.hand:
            return amounts.OverruleDialog(parent, session, session.table.hand)
        case "summary":
            return debts.SummaryDialog(parent, session)
        case "title":
            return TextDialog(
                parent,
                tr("Name this night"),
                session.table.title,
                lambda text: session.enter_or_raise(SetTitle(title=text)),
            )
        case "house_rules":
            return house_rules.HouseRulesDialog(
                parent, game, rules, lambda rules: session.enter_or_raise(SetRules(rules=rules))
            )
    dialog = ledger.LedgerDialog(parent, session)
    if name == "transfer":
        dialog.tabs.setCurrentWidget(dialog.adjustments)
    return dialog
