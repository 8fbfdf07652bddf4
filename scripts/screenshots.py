"""Render the images in docs/images, or every screen into a directory, in both languages and themes.

python scripts/screenshots.py [OUTPUT_DIRECTORY [NAME_FILTER]]
"""

import io
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import assistant.ui  # noqa: F401 - imports the libraries that must precede Qt

# isort: split
from PIL import Image
from pydantic import TypeAdapter
from PySide6.QtCore import QBuffer, QEventLoop, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from assistant.night import events as e
from assistant.night.night import Night
from assistant.night.table import Step, Table
from assistant.paths import get_user_directory
from assistant.presentation.prompt import ENTER, Draft
from assistant.presentation.seats import create_seat_views
from assistant.presentation.session import Session
from assistant.presentation.settings import SettingsStore
from assistant.referee.questions import Answer, AnswerKind, Question, QuestionKind
from assistant.rules.game import Game
from assistant.rules.hand import Phase
from assistant.rules.moves import Bet
from assistant.simulate.bots import NAMES, play_night
from assistant.simulate.video import Simulation
from assistant.ui.app import get_application
from assistant.ui.camera.demo import Demo
from assistant.ui.dialogs.debts import CashOutDialog
from assistant.ui.window import MainWindow

ANIMATION_SIZE, ANIMATION_FRAME_MS = (1024, 547), 500
IMAGES_DIRECTORY = Path(__file__).parents[1] / "docs" / "images"
LAPTOP_SIZE, TV_SIZE = (1366, 730), (3840, 2160)
JAPANESE_NAMES = (
    "あき",
    "けん",
    "ちえ",
    "だい",
    "えみ",
    "ふみ",
    "げん",
    "はな",
    "いち",
    "じゅん",
    "けい",
    "れお",
    "みお",
    "なお",
)
LONG_NAMES = tuple(
    f"{a} Featherstonehaugh" if n % 2 else f"{b}・勅使河原三郎左衛門"
    for n, (a, b) in enumerate(zip(NAMES, JAPANESE_NAMES, strict=True))
)
_EVENT_ADAPTER: TypeAdapter[e.Event] = TypeAdapter(e.AnyEvent)

TablePredicate = Callable[[Table], object]


def open_simulated_night(
    window: MainWindow, game: Game, predicate: TablePredicate, people_count: int, names: tuple[str, ...], seed: int = 1
) -> Session:
    """Open a simulated night at the first table state that satisfies `predicate`."""
    night = Night()
    for simulated_event in play_night(game, seed, 300, people_count):
        text = simulated_event.event.model_dump_json()
        for bot_name, name in zip(NAMES, names, strict=True):
            text = text.replace(f'"{bot_name}"', f'"{name}"')
        if names is LONG_NAMES:  # and large amounts
            text = re.sub(r'("(points|\w+_ante|limit|chip_unit)":-?[1-9]\d*)', r"\g<1>000", text)
        night.enter(_EVENT_ADAPTER.validate_json(text))
        if predicate(night.table):
            window.attach_session(session := Session(night))
            return session
    raise LookupError("no table state satisfies predicate")


def is_challenging(table: Table) -> bool:
    hand = table.hand
    if not hand or hand.phase is not Phase.DEALER or hand.result or table.hands_played < 3:
        return False
    return sum(not holding.is_hidden for holding in hand.players) >= 2 and len(hand.dealer.pieces) > 1


def is_showing_dora(table: Table) -> bool:
    seats = create_seat_views(table, table.hand, {})
    has_highlights = any(seat.dora_indices for seat in seats) and any(seat.tone == "positive" for seat in seats)
    return is_challenging(table) and has_highlights and not table.shuffle_reason and all(seat.pieces for seat in seats)


def is_hitting(table: Table) -> bool:
    hand = table.hand
    return bool(hand and table.hands_played > 2 and hand.phase is Phase.PLAYERS and len(hand.moves) > 7)


def is_paying(table: Table) -> bool:
    result = table.hand and table.hand.result
    return bool(result and table.hands_played > 2 and any(payment.factors for payment in result.payments))


def is_capped(table: Table) -> bool:
    result = table.hand and table.hand.result
    return bool(result and result.format_cap_reasons(1))


def iter_table_screens(
    window: MainWindow, game: Game, people_count: int, names: tuple[str, ...]
) -> Iterator[tuple[str, QWidget]]:
    predicates: dict[str, TablePredicate] = {
        "antes": lambda table: table.step is Step.ANTE and len(table.seated_people) == people_count,
        "hits": is_hitting,
        "dealer": is_challenging,
    }
    if game is Game.TOPPAN:
        predicates |= {
            "dice": lambda table: table.step is Step.ROLL and len(table.seated_people) == people_count,
            "auction": lambda table: table.auction.bidder,
            "exchange": lambda table: table.step is Step.EXCHANGE,
            "shuffle": lambda table: table.hand and table.shuffle_reason,
        }
    for name, predicate in predicates.items():
        open_simulated_night(window, game, predicate, people_count, names)
        yield name, window
    session = open_simulated_night(window, game, is_hitting, people_count, names)
    window.change_settings(odds=True)
    yield "odds", window
    window.toggle_spectator_window()
    window.spectator_window.showNormal()
    window.spectator_window.resize(window.width(), window.width() * 9 // 16)
    yield "spectator_window", window.spectator_window
    window.toggle_spectator_window()
    window.change_settings(odds=False)
    window.menu.adjustSize()
    yield "menu", window.menu
    session.begin_correction()
    yield "correcting", window
    session.set_draft(Draft())
    session.enter(Bet(name=session.table.dealer, points=1))
    yield "error", window
    session.clear_notice()
    assert session.table.hand
    faces = ("6H", "9H", "6D") if game is Game.KYUTENHAN else ("5p", "0p", "6p")
    answers = (*(Answer(AnswerKind.PIECE, face) for face in faces), Answer(AnswerKind.IGNORE))
    crop = Simulation(game, 1, 1).render_frame(0)[500:580, 900:980]
    session.referee.question = Question(
        QuestionKind.FACE, None, session.table.hand.turn or "", answers=answers, crop=crop
    )
    session.notify_listeners()
    yield "question", window
    answers = (*(Answer(AnswerKind.PERSON, name) for name in session.table.players), Answer(AnswerKind.IGNORE))
    session.referee.question = Question(QuestionKind.OWNER, piece=faces[0], answers=answers)
    session.notify_listeners()
    yield "whose", window
    session = open_simulated_night(window, game, is_paying, people_count, names)
    yield "pay", window
    session.toggle_reasons()
    yield "why", window


def iter_dialog_screens(
    window: MainWindow, game: Game, people_count: int, names: tuple[str, ...]
) -> Iterator[tuple[str, QWidget]]:
    open_simulated_night(window, game, lambda table: table.hands_played == 24, people_count, names)
    for name in ("people", "house_rules", "ledger", "check", "rules", "shortcuts", "nights", "camera"):
        window.open_dialog(name)
        dialog = QApplication.activeModalWidget()
        yield name, dialog
        if name == "ledger":
            for tab in (1, 2):
                dialog.tabs.setCurrentIndex(tab)
                yield f"ledger-{tab}", dialog
            dialog.past_hands.open_correction()
            yield "correct", (child_dialog := QApplication.activeModalWidget())
            child_dialog.close()
        if name == "camera":
            dialog.open_teach_dialog()
            yield "teach", (child_dialog := QApplication.activeModalWidget())
            child_dialog.close()
        dialog.close()
    window.show_start_page()
    window.change_settings(game=game)
    window.page.names_edit.setText(", ".join(names[:people_count]))
    yield "start_page", window
    window.start_counter()
    for simulated_event in play_night(game, 1, 2):
        if simulated_event.event.kind == "hit":
            window.session.enter(e.Seen(piece=simulated_event.event.piece))
    yield "counter", window


def iter_host_screens(
    window: MainWindow, game: Game, people_count: int, names: tuple[str, ...]
) -> Iterator[tuple[str, QWidget]]:
    def iter_dialogs(*dialog_names: str) -> Iterator[tuple[str, QWidget]]:
        for name in dialog_names:
            window.open_dialog(name)
            dialog = QApplication.activeModalWidget()
            while hasattr(dialog, "progress") and not dialog.progress.maximum():
                QApplication.processEvents()
            yield name, dialog
            dialog.close()

    window.change_settings(showdown_only=True)
    open_simulated_night(
        window, game, lambda table: table.step is Step.ANTE and len(table.people) == people_count, people_count, names
    )
    keys = ("ENTER 5 2 U 4 J 7 I", "3 6 K") if game is Game.KYUTENHAN else ("ENTER E 4 2 Z ENTER", "W 6 3")
    for index, text in enumerate(keys):
        for key in text.replace("ENTER", ENTER).split():
            window.page.controls.press_key(key)
        yield f"showdown-{index}", window
    window.change_settings(showdown_only=False)
    open_simulated_night(window, game, is_challenging, people_count, names)
    yield from iter_dialogs("overrule")
    if game is Game.TOPPAN:
        open_simulated_night(window, game, lambda table: table.retired_dealer, people_count, names)
        yield "retired", window
        open_simulated_night(window, game, is_capped, people_count, names).toggle_reasons()
        yield "capped", window
    for seed in range(1, 6):
        session = open_simulated_night(window, game, lambda table: table.hands_played == 12, people_count, names, seed)
        with Night(get_user_directory("nights") / f"2027-01-0{seed}.db", is_durable=False) as night:
            night.enter(e.Restore(table=session.table, hands=tuple(session.night.get_hands())))
    payer, payee, *_ = (person.name for person in session.table.seated_people)
    session.enter(e.MovePoints(payer=payer, payee=payee, points=session.table.ante, note="♪"))
    yield from iter_dialogs("transfer", "bankrolls", "season", "nights")
    session.enter(e.End())
    yield "ended", window
    other_game = next(other for other in Game if other is not game)
    leavers = [e.Leave(name=person.name) for person in session.table.seated_people[Game.TOPPAN.max_people :]]
    session.enter(*leavers, e.Start(game=other_game), e.MovePoints(payer=payer, payee=payee, points=25))
    yield "ended-mixed", window
    yield from ((f"{name}-mixed", dialog) for name, dialog in iter_dialogs("ledger", "summary"))
    yield "cash-out", (dialog := CashOutDialog(window, session, payer))
    dialog.close()


def create_window(language: str, theme: str, size: tuple[int, int]) -> MainWindow:
    settings_store = SettingsStore()
    settings_store.update_settings(language=language, theme=theme)
    window = MainWindow(settings_store)
    window.resize(*size)
    window.show()
    return window


def grab_image(widget: QWidget) -> Image.Image:
    widget.grab().save(buffer := QBuffer(), "BMP")
    return Image.open(io.BytesIO(buffer.data().data())).convert("RGB")


def save_screenshot(widget: QWidget, path: Path) -> None:
    """Save `widget` as a palette PNG, which is a third of the size."""
    QTest.qWait(100)  # some dialogs are filled from another thread
    grab_image(widget).quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE).save(
        path, optimize=True
    )


def capture_all_screens(output_directory: Path, name_filter: str = "") -> None:
    output_directory.mkdir(parents=True, exist_ok=True)
    for game in Game:
        for language, theme, size, people_count, names in (
            ("en", "dark", LAPTOP_SIZE, 5, NAMES),
            ("ja", "dark", LAPTOP_SIZE, 7, JAPANESE_NAMES),
            ("ja", "light", LAPTOP_SIZE, game.max_people, LONG_NAMES),
            ("ja", "dark", TV_SIZE, 6, JAPANESE_NAMES),
        ):
            stem = f"{game}-{language}-{theme}-{size[0]}"
            if name_filter in stem:
                window = create_window(language, theme, size)
                for iter_screens in (iter_table_screens, iter_dialog_screens, iter_host_screens):
                    for name, widget in iter_screens(window, game, people_count, names):
                        save_screenshot(widget, output_directory / f"{stem}-{name}.png")
                window.close()


def capture_demo(game: Game, path: Path) -> None:
    """Run the demo until its first hand is paid, and save the window as an animated GIF."""
    window, loop, timer = create_window("en", "dark", LAPTOP_SIZE), QEventLoop(), QTimer()
    session, frames = Demo(window, game).session, []

    def capture_frame() -> None:
        if session.table.hand or session.table.hands_played:
            frames.append(grab_image(window).resize(ANIMATION_SIZE, Image.Resampling.LANCZOS))
        if session.table.hands_played:
            loop.quit()

    timer.timeout.connect(capture_frame)
    timer.start(ANIMATION_FRAME_MS)
    loop.exec()
    timer.stop()
    window.close()
    palette = frames[-2].quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *others = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [ANIMATION_FRAME_MS // 2] * len(others) + [4000]
    first.save(path, save_all=True, append_images=others, duration=durations, loop=0, optimize=True)


def capture_doc_images() -> None:
    IMAGES_DIRECTORY.mkdir(parents=True, exist_ok=True)
    capture_demo(Game.KYUTENHAN, IMAGES_DIRECTORY / "kyutenhan.gif")
    for name, game, language, predicate, people_count in (
        ("toppan", Game.TOPPAN, "en", is_showing_dora, 5),
        ("toppan-ja", Game.TOPPAN, "ja", is_showing_dora, 5),
        ("why", Game.TOPPAN, "en", is_paying, 5),
    ):
        window = create_window(language, "dark", LAPTOP_SIZE)
        session = open_simulated_night(
            window, game, predicate, people_count, JAPANESE_NAMES if language == "ja" else NAMES
        )
        if name == "why":
            session.toggle_reasons()
        save_screenshot(window, IMAGES_DIRECTORY / f"{name}.png")
        window.close()


if __name__ == "__main__":
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as home:
        os.environ["DEALER_ASSISTANT_HOME"] = home
        get_application()
        if len(sys.argv) > 1:
            capture_all_screens(Path(sys.argv[1]), *sys.argv[2:])
        else:
            capture_doc_images()
