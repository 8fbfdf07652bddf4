"""The controller between the views and a night."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import islice
from math import inf
from typing import TYPE_CHECKING

from pydantic import ValidationError

from assistant.errors import IllegalError, InputError
from assistant.files import write_atomically
from assistant.night import events as e
from assistant.night.carryover import is_carried_over
from assistant.night.night import Entry, Night, Source, create_device_source
from assistant.night.table import Table
from assistant.paths import get_user_directory
from assistant.presentation.corrected_crops import find_corrected_crops
from assistant.presentation.entry_formatting import format_entry, format_revision
from assistant.presentation.error_messages import format_error
from assistant.presentation.i18n import format_piece, set_current_game, tr
from assistant.presentation.prompt import Action, Draft, Mode, PieceHandler
from assistant.presentation.standings import format_cash_out
from assistant.referee.context import Revision
from assistant.referee.questions import Answer, AnswerKind, Question
from assistant.referee.referee import Referee
from assistant.replay.report import format_report
from assistant.rules.hand import Hand
from assistant.rules.moves import Hit
from assistant.vision.observation import Observation

if TYPE_CHECKING:
    from assistant.vision.recognition.types import Array

RECENT_ENTRY_COUNT = 12
# Measured on the camera's clock.
DOUBLE_PRESS_SECONDS, PARTIAL_PIECE_TIMEOUT_SECONDS = 1.0, 6.0
_CORRECTION_MODES = (Mode.CORRECT, Mode.CORRECT_DORA, Mode.ADD)


class Session:
    """Routes all input through the referee, with or without a camera, and calls `listeners` after each change.

    With `is_counter_mode` it only counts pieces. `get_spectator_actions` replaces the controls during a demo.
    With `is_showdown_only` and no camera, a hand is entered after it was played.
    """

    def __init__(self, night: Night, *, is_counter_mode: bool = False) -> None:
        self.night = night
        self.referee = Referee(night)
        self.is_counter_mode = is_counter_mode
        self.get_spectator_actions: Callable[[], tuple[Action, ...]] | None = None
        self.is_carried_over = False  # for display; `enter` reads the file again
        with suppress(InputError):
            self.is_carried_over = is_carried_over(night.start_time)
        self.is_camera_active = False
        self.is_showdown_only = False
        self.draft = Draft()
        self.postponed_question: Question | None = None
        self.duplicate_hit: Hit | None = None  # typed, and already counted by the camera
        self._revision: Revision | None = None
        self.error: Exception | None = None
        self._format_notice: Callable[[], str] = str
        self.is_showing_reasons = False
        self.listeners: list[Callable[[], None]] = []
        self.open_dialog: Callable[[str], None] = lambda _: None
        self.on_crop_corrected: Callable[[Array, str], object] = lambda *_: None
        self._source: Source = "person"
        self._counted_faces: Counter[str] = Counter()
        self._latest_observation: Observation | None = None
        self._last_ante_time = self._last_draft_time = -inf
        self._reload_recent_entries()

    @property
    def table(self) -> Table:
        return self.night.table

    @property
    def notice(self) -> str:
        """The current error or confirmation. It is formatted on each access, in the caller's language."""
        return (
            format_error(self.error)
            or self._format_notice()
            or (format_revision(self._revision) if self._revision else "")
        )

    @property
    def can_undo(self) -> bool:
        """False for the first entry, which seats the people: undoing it would leave an empty table."""
        return len(self.recent_entries) > 1

    @property
    def is_ante_recent(self) -> bool:
        """True just after an ante. The camera can detect the deal at once, and a second Enter must not place a bet."""
        return 0 <= self._current_time - self._last_ante_time < DOUBLE_PRESS_SECONDS

    @property
    def is_entering_showdown(self) -> bool:
        return self.is_showdown_only and not self.is_camera_active

    @property
    def _seated_names(self) -> list[str]:
        return [person.name for person in self.table.seated_people]

    @property
    def _current_time(self) -> float:
        return self._latest_observation.time if self._latest_observation else -inf

    # User input

    @contextmanager
    def acting_as(self, device_name: str) -> Iterator[None]:
        """Store `device_name` with each entry, undo and redo made in the block; see `Entry.device`."""
        previous = self._source, self.night.acting_device
        self._source, self.night.acting_device = create_device_source(device_name), device_name
        try:
            yield
        finally:
            self._source, self.night.acting_device = previous

    def enter(self, *events: e.Event) -> bool:
        with self._handle_user_input():
            previous_hand = self.table.hand
            self._check_not_carried_over(events)
            self.referee.enter(*events, source=self._source)
            self._report_corrected_crops(previous_hand, events)
            self._last_ante_time = self._current_time if isinstance(events[-1], e.Ante) else -inf
            if isinstance(event := events[-1], e.Leave) and event.name not in self._seated_names:
                self._format_notice = partial(format_cash_out, self.table, event.name)
            elif isinstance(event, e.Join) and previous_hand:
                self._format_notice = partial(tr, "{name} joins after this hand", name=event.name)
        return self.error is None

    def replace_last_entry(self, event: e.Event) -> None:
        """Enter `event` instead of the last entry, which stays if `event` is illegal."""
        with self._handle_user_input():
            self.referee.undo()
            try:
                self.referee.enter(event, source=self._source)
            except InputError:
                self.referee.redo()
                raise

    def enter_or_raise(self, *events: e.Event) -> None:
        """Like `enter`, but raise the error, for a dialog that displays it itself."""
        self.enter(*events)
        if error := self.error:
            self.clear_notice()
            raise error

    def answer_question(self, answer: Answer) -> None:
        question = self.referee.question
        with self._handle_user_input():
            self.referee.answer(answer, self._source)
            if question and question.crop is not None and answer.kind is AnswerKind.PIECE:
                self.on_crop_corrected(question.crop, answer.label)

    def settle_hand(self) -> None:
        """Settle the hand, or show the question that prevents it."""
        self.postponed_question = None
        self.enter(e.Settle())

    def add_duplicate(self, move: Hit) -> None:
        with self._handle_user_input():
            self.referee.add_duplicate(move, self._source)

    def undo(self) -> None:
        with self._handle_user_input():
            self._check_not_carried_over(self.recent_entries[0].events if self.recent_entries else ())
            entry, device = self.referee.undo(), self.night.acting_device
            self._format_notice = lambda: (
                tr("Undone: {entry}", entry=format_entry(entry)) + f" ({device})" * bool(device)
            )

    def redo(self) -> None:
        with self._handle_user_input():
            self._check_not_carried_over(self.night.redo_events)
            entry = self.referee.redo()
            self._format_notice = lambda: tr("Redone: {entry}", entry=format_entry(entry))

    def _check_not_carried_over(self, events: Sequence[e.Event]) -> None:
        if any(isinstance(event, e.MarkPaid | e.SetRate) for event in events) and is_carried_over(
            self.night.start_time
        ):
            raise IllegalError("This night is settled in the season. See Season for what is still unpaid.")

    def save_report(self) -> None:
        """Save the evidence of the current hand as a scenario file, and show its path."""
        with self._handle_user_input():
            path = get_user_directory("reports") / f"{datetime.now().astimezone():%Y-%m-%d-%H%M%S}.steps"
            write_atomically(path, format_report(self.night).encode())
            self._format_notice = partial(tr, "Saved without pictures or names: {path}", path=path)

    def create_action(self, label: str, key: str, *events: e.Event, is_primary: bool = False) -> Action:
        return Action(label, key, partial(self.enter, *events), is_primary)

    # Camera input

    def process_observation(self, observation: Observation) -> None:
        if (
            self.draft.first_key
            and observation.time - self._last_draft_time > PARTIAL_PIECE_TIMEOUT_SECONDS
            and self.draft.mode is Mode.PLAY
        ):
            self.update_draft()  # an accidental key would otherwise hide the answers and block settlement
        is_correcting = self.draft.mode in _CORRECTION_MODES or self.draft.first_key
        with self.batch_camera_updates(), self.referee.hold_payment() if is_correcting else nullcontext():
            self._latest_observation = observation
            if self.is_counter_mode:
                self._count_new_faces(Counter(observation.seen))
            else:
                self.referee.observe(observation)

    def set_camera_active(self, is_active: bool) -> None:
        self.is_camera_active = is_active
        if not is_active:
            self._latest_observation = None
            self.referee.mark_camera_lost()
        self.notify_listeners()

    @contextmanager
    def batch_camera_updates(self) -> Iterator[None]:
        """Flush the block's entries once, and notify the listeners only if the table or the question changed."""
        table, camera_state = self.table, self._camera_state
        try:
            with self.night.defer_flush():
                yield
        except InputError as error:
            if format_error(error) != self.notice:
                self.show_error(error)
        if self.table is not table:
            if _get_draft_context(self.table) != _get_draft_context(table) and self.draft.mode not in _CORRECTION_MODES:
                self.draft = Draft(first_key=self.draft.first_key, piece_handler=self.draft.piece_handler)
            self.set_error(None)
            self._on_table_changed(table)
        self._take_referee_notices()
        if self.table is not table or self._camera_state != camera_state:
            self.notify_listeners()

    @property
    def _camera_state(self) -> object:
        question = self.referee.question
        return question, question and question.answers, self.referee.proposed_bets, self.is_ante_recent

    def _count_new_faces(self, seen_faces: Counter[str]) -> None:
        new_faces, self._counted_faces = seen_faces - self._counted_faces, seen_faces
        for face in new_faces.elements():
            if seen_faces[face] > self.table.shoe.seen.count(face) and self.night.is_legal(e.Seen(piece=face)):
                self.night.enter(e.Seen(piece=face), source="camera")

    def _report_corrected_crops(self, previous_hand: Hand | None, events: Sequence[e.Event]) -> None:
        for event in events:
            if isinstance(event, e.Revise) and previous_hand and self._latest_observation:
                for crop, face in find_corrected_crops(
                    self.table, previous_hand.moves, event.moves, self._latest_observation
                ):
                    self.on_crop_corrected(crop, face)

    # Partial input

    def set_draft(self, draft: Draft) -> None:
        self.draft, self._last_draft_time = draft, self._current_time
        self.clear_notice()

    def update_draft(self, *, first_key: str = "", piece_handler: PieceHandler | None = None, digits: str = "") -> None:
        # A correction replaces all moves, so it must be built from the moves at the time of the second key.
        bound_handler = piece_handler if first_key and self.draft.mode not in _CORRECTION_MODES else None
        self.set_draft(
            replace(self.draft, first_key=first_key, piece_handler=bound_handler, digits=digits, last_rank="")
        )

    def begin_correction(self) -> None:
        self.set_draft(Draft(Mode.CORRECT, move_index=len(self.table.hand.moves) - 1 if self.table.hand else 0))

    def begin_missed_piece(self) -> None:
        self.set_draft(Draft(Mode.ADD, self.table.hand.turn if self.table.hand else None))

    def postpone_question(self, question: Question | None) -> None:
        self.postponed_question = question
        self.set_draft(Draft())

    def get_target(self, names: Sequence[str], default_name: str | None = None) -> str:
        return next(name for name in (self.draft.target, default_name, names[0]) if name and name in names)

    def get_typed_amount(self, default_amount: int) -> int:
        return int(self.draft.digits) if self.draft.digits else default_amount

    def toggle_reasons(self) -> None:
        self.is_showing_reasons = not self.is_showing_reasons
        self.clear_notice()

    def set_error(self, error: Exception | None) -> None:
        """Replace the notice without notifying the listeners."""
        self.error, self._format_notice = error, str

    def show_error(self, error: Exception) -> None:
        self.set_error(error)
        self.notify_listeners()

    def show_notice(self, format_notice: Callable[[], str]) -> None:
        self.error, self._format_notice = None, format_notice
        self.notify_listeners()

    def clear_notice(self) -> None:
        self.show_notice(str)

    def notify_listeners(self) -> None:
        for listener in self.listeners:
            listener()

    @contextmanager
    def _handle_user_input(self) -> Iterator[None]:
        previous_table, self.duplicate_hit = self.table, None
        self.set_error(None)
        try:
            with self.night.defer_flush():
                yield
        except (InputError, ValidationError) as error:
            self.set_error(error)
            self.draft = replace(self.draft, digits="", first_key="", piece_handler=None, last_rank="")
        else:
            self.draft = Draft()
            self._on_table_changed(previous_table)
            self._take_referee_notices()
        self.notify_listeners()

    def _take_referee_notices(self) -> None:
        for notice in self.referee.take_notices():
            if isinstance(notice, Revision):
                self._revision = notice
            elif isinstance(notice, Hit):
                self.duplicate_hit = notice
                self._format_notice = partial(tr, "{piece} is already counted", piece=format_piece(notice.piece))
            else:
                self.set_error(notice)

    def _on_table_changed(self, previous_table: Table) -> None:
        self._reload_recent_entries()
        table = self.table
        if (table.hand and table.hand.moves) or table.hands_played != previous_table.hands_played:
            self._revision = None  # it stays on screen until the next hand is under way
        if (table.hand and not table.hand.result) or table.hands_played != previous_table.hands_played:
            self.is_showing_reasons = False
        if not table.hand:
            self.postponed_question = None

    @property
    def displayed_settled_hand(self) -> Hand | None:
        """The hand that the camera just settled. It stays on screen until input for the next hand begins."""
        return None if self.draft.target or self.draft.digits else self._camera_settled_hand

    def _reload_recent_entries(self) -> None:
        set_current_game(self.table.game)
        self.recent_entries: list[Entry] = list(islice(self.night.iter_entries(), RECENT_ENTRY_COUNT))
        ignored_event_types = e.Seen | e.Shuffle | e.Dora | e.Correct
        latest_entry = next(
            (entry for entry in self.recent_entries if not isinstance(entry.events[-1], ignored_event_types)), None
        )
        is_settled_by_camera = (
            latest_entry and latest_entry.source == "camera" and isinstance(latest_entry.events[-1], e.Settle)
        )
        last_hand = self.table.last_hand
        self._camera_settled_hand = (
            last_hand.record.play_hand() if is_settled_by_camera and last_hand and last_hand.record else None
        )


def _get_draft_context(table: Table) -> object:
    """Return a key that stays equal while a partly typed amount is valid: while the same person bets next."""
    hand = table.hand
    bettors = (move.name for move in hand.legal_moves if move.kind == "bet") if hand else iter(())
    return table.hands_played, table.step, next(bettors, hand and (hand.phase, hand.turn))
