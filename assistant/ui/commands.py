"""The window's commands, with their labels and shortcuts."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from assistant.night import events as e
from assistant.presentation.i18n import format_game_name, tr
from assistant.rules.game import Game
from assistant.ui.protocols import WindowController


@dataclass(frozen=True, slots=True)
class Command:
    """`is_checked` is None unless the command is a toggle. `submenu` is the title of the submenu that holds it."""

    name: str
    label: str
    shortcuts: tuple[str, ...]
    callback: Callable[[], object]
    is_enabled: Callable[[], bool] = lambda: True
    is_checked: bool | None = None
    submenu: str = ""


def _order_shortcuts(function_key: str, chord: str) -> tuple[str, str]:
    """Both work everywhere, and the first is displayed. On a MacBook the function keys belong to the system."""
    return (chord, function_key) if sys.platform == "darwin" else (function_key, chord)


def create_commands(window: WindowController) -> list[list[Command]]:
    """Return the available commands, grouped as in the menu."""
    settings = window.settings_store.settings

    def create_dialog_command(
        name: str, label: str, *shortcuts: str, is_enabled: Callable[[], bool] = lambda: True
    ) -> Command:
        return Command(name, label, shortcuts, partial(window.open_dialog, name), is_enabled)

    def create_toggle_command(name: str, label: str, shortcut: str, **changes: object) -> Command:
        is_checked = getattr(settings, name) in (True, "light")
        return Command(name, label, (shortcut,), partial(window.change_settings, **changes), is_checked=is_checked)

    global_groups = [
        [
            create_dialog_command("season", tr("Season")),
            create_dialog_command("check", tr("Check a hand"), *_order_shortcuts("F4", "Ctrl+Shift+K")),
            create_dialog_command("rules", tr("Rules of the games"), *_order_shortcuts("F2", "Ctrl+Shift+R")),
            create_dialog_command("shortcuts", tr("Shortcuts"), *_order_shortcuts("F1", "Ctrl+/"), "?"),
        ],
        [
            create_toggle_command("odds", tr("Show public odds"), "Ctrl+D", odds=not settings.odds),
            create_toggle_command("sound", tr("Sound the alerts"), "Ctrl+U", sound=not settings.sound),
            create_toggle_command(
                "theme", tr("Light theme"), "Ctrl+I", theme="light" if settings.theme == "dark" else "dark"
            ),
            Command("language", window.other_language_label, ("Ctrl+L",), window.switch_language),
            Command(
                "full_screen", tr("Full screen"), _order_shortcuts("F11", "Ctrl+Shift+F"), window.toggle_full_screen
            ),
            Command("menu", tr("Menu"), _order_shortcuts("F10", "Ctrl+Shift+O"), window.show_menu),
        ],
    ]
    global_groups[-1] = [replace(command, submenu=tr("Display and sound")) for command in global_groups[-1]]
    session = window.session
    if not session:
        return global_groups

    def create_event_command(name: str, label: str, shortcut: str, event: e.Event) -> Command:
        return Command(
            name,
            label,
            (shortcut,) * bool(shortcut),
            partial(session.enter, event),
            partial(session.night.is_legal, event),
        )

    def is_between_hands() -> bool:
        return not session.table.hand

    def is_in_hand() -> bool:
        return not is_between_hands()

    other_game = next(game for game in Game if game is not session.table.game)
    entry_commands = [
        Command("undo", tr("Undo"), ("Ctrl+Z",), session.undo, lambda: session.can_undo),
        Command("redo", tr("Redo"), ("Ctrl+Shift+Z", "Ctrl+Y"), session.redo, lambda: session.night.can_redo),
        create_event_command("shuffle", tr("Shuffle"), "Ctrl+S", e.Shuffle()),
    ]
    ledger_command = create_dialog_command("ledger", tr("Ledger"), "Ctrl+B")
    correction_commands = [
        Command("correct", tr("Correct an entry of this hand"), ("Ctrl+E",), session.begin_correction, is_in_hand),
        Command("add", tr("Add a missed piece"), ("Ctrl+A",), session.begin_missed_piece, is_in_hand),
        Command(
            "shuffled",
            tr("We shuffled before this deal"),
            ("Ctrl+Shift+S",),
            partial(session.enter, e.Shuffle(already=True)),
            is_in_hand,
        ),
        create_event_command("misdeal", tr("Misdeal"), "Ctrl+X", e.Misdeal()),
        create_dialog_command("overrule", tr("Settle as agreed…"), "Ctrl+O", is_enabled=is_in_hand),
        create_dialog_command("transfer", tr("Transfer or loan…"), is_enabled=is_between_hands),
        Command("report", tr("Report a wrong call"), ("Ctrl+Shift+W",), session.save_report),
    ]
    night_commands = [
        create_dialog_command("people", tr("People"), "Ctrl+P"),
        ledger_command,
        *(replace(command, submenu=tr("Correct or overrule")) for command in correction_commands),
        create_toggle_command("showdown_only", tr("Showdown only"), "Ctrl+K", showdown_only=not settings.showdown_only),
        create_dialog_command("house_rules", tr("House rules…"), "Ctrl+R", is_enabled=is_between_hands),
        create_event_command(
            "game", tr("Switch to {game}", game=format_game_name(other_game)), "Ctrl+G", e.Start(game=other_game)
        ),
        create_dialog_command("title", tr("Name this night…")),
        create_event_command("end", tr("End the night"), "Ctrl+Shift+E", e.End()),
    ]
    spectator_command = Command("spectator_window", tr("TV window"), ("Ctrl+T",), window.toggle_spectator_window)
    phones_command = create_dialog_command("phones", "● " * bool(window.phones) + tr("Phones"), "Ctrl+Shift+P")
    device_commands = [
        create_dialog_command("camera", tr("Camera…"), *_order_shortcuts("F3", "Ctrl+Shift+C")),
        *[phones_command] * (not session.is_counter_mode),
        spectator_command,
    ]
    leave_command = Command("start_page", tr("Leave the table"), ("Ctrl+W",), window.show_start_page)
    if session.get_spectator_actions:
        demo_commands = [ledger_command, *[phones_command] * bool(window.phones), spectator_command]
        return [demo_commands, *global_groups, [leave_command]]
    return [
        entry_commands,
        *[night_commands] * (not session.is_counter_mode),
        device_commands,
        *global_groups,
        [leave_command],
    ]
