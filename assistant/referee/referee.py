"""The referee: the single entry point to a night, for keys and for the camera alike.

Input only adds evidence. `_update` then brings the night in line with the evidence. It is idempotent, so a failed
write or a restart loses nothing: the next call reaches the same state.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from assistant.errors import IllegalError
from assistant.night.events import Dora, Event, Revise, Shuffle
from assistant.night.night import Entry, Night, Source
from assistant.night.table import Table
from assistant.referee.config import RefereeConfig
from assistant.referee.context import CONFIRMATION, Context, Notice
from assistant.referee.entries import record_edit
from assistant.referee.evidence import Fact, PieceRecord, Retraction, Topic, TypedInput
from assistant.referee.opening import advance_opening, find_unclaimed_sweep
from assistant.referee.privacy import is_public_by_position
from assistant.referee.questions import CAMERA_MOVED, Answer, Question, QuestionKind, resolve_answer
from assistant.referee.routing import add_move, put_if_legal, record_entry, route_entry, route_move
from assistant.referee.settling import Settler
from assistant.rules.moves import Hit, Move, Show
from assistant.rules.notation import parse_piece
from assistant.vision.observation import Observation

POLL_SECONDS = 0.25


class Referee:
    """The camera proposes, the rules decide, and a person overrules. With no camera, keys go straight to the night.

    `question` is what a person must answer before a hand can be paid.
    """

    def __init__(self, night: Night, config: RefereeConfig | None = None) -> None:
        self.night, self._config = night, config or RefereeConfig()
        self.question: Question | None = None
        self._context = Context(night, self._config)
        self._recorder, self._settler = self._context.recorder, Settler(self._context)
        self._updated_revision, self._update_time = -1, -math.inf
        self._undo_time: float | None = None  # until the next key or piece, the camera enters nothing
        self._undo_retraction_ids: list[int] = []
        self._is_camera_lost = False
        if self._recorder.records:
            self._advance("camera", is_paused=True)

    @property
    def table(self) -> Table:
        return self.night.table

    @property
    def proposed_bets(self) -> dict[str, int]:
        """The legal bets that were counted in chips, for the players whose bet is not known."""
        return self._settler.proposed_bets

    @property
    def waiting_events(self) -> list[Event]:
        """Keys that cannot be entered until the open hand is settled, or until the next one is dealt."""
        return [key.event for key in self._context.waiting_keys]

    @property
    def final_hand_count(self) -> int:
        """The number of hands that are settled and swept. Only a very late key can still change them."""
        context, table = self._context, self.table
        if table.hand or not context.hand:
            return table.hands_played
        sweep = context.sweep
        is_swept = sweep and (table.antes or self._recorder.time - sweep.start_time > self._config.final_delay_seconds)
        return table.hands_played - (not (is_swept or context.is_concluded) or self.question is not None)

    def take_notices(self) -> list[Notice]:
        """Return and forget each revised settlement, each typed hit that was already counted, and each dropped key."""
        notices, self._context.notices = self._context.notices, []
        return notices

    def enter(self, *events: Event, source: Source = "person", time: float | None = None) -> None:
        """Take a person's entry, typed at `time` on the camera's clock."""
        context = self._context
        self._recorder.advance_clock(time)
        self._undo_time, self._undo_retraction_ids = None, []
        events = tuple(map(self._normalize_event, events))
        implies_deal = isinstance(events[0], Move) and self.table.antes and not self.table.hand
        if not (
            context.hand
            or self._recorder.is_available
            or context.waiting_keys
            or implies_deal
            or context.is_deal_implied
        ):
            self.night.enter(*events, source=source)
            self.question = None
            return
        if (
            moves := [event for event in events if isinstance(event, Move)]
            if all(isinstance(event, Move) for event in events)
            else None
        ):
            for move in moves:
                route_move(context, move, source)
        else:
            route_entry(context, events, source, self.question)
        self._update(source)

    def add_duplicate(self, move: Hit, source: Source = "person") -> None:
        """Count `move` although an equal piece is already counted: it is a second copy that the camera missed."""
        if hand := self._context.hand:
            key = TypedInput(self._recorder.create_id(), move, self._recorder.advance_clock(), is_distinct=True)
            add_move(self._context, hand, key)
            self._update(source)

    def answer(self, answer: Answer, source: Source = "person") -> None:
        context, hand = self._context, self._context.hand
        if not self.question:
            raise IllegalError("no question is open")
        answer, self._undo_time = resolve_answer(self.question, answer, self.table.game), None
        if hand and self.question.kind is not QuestionKind.INDICATOR:
            context.answer_time = self._recorder.time + 0.01  # includes the keys that the answer stands for
        if answer.subject and answer.subject.topic is Topic.LATE_ANTES:
            sweep = find_unclaimed_sweep(context)
            if answer.value:
                self._recorder.put(Fact(self._recorder.create_id(), answer.subject, answer.value, None))
            else:
                context.skip_pieces(sweep.end_time if sweep else self._recorder.time)
        elif answer.subject and hand:
            put_if_legal(context, hand, Fact(self._recorder.create_id(), answer.subject, answer.value, hand.id))
        if any(isinstance(event, Dora) and not self.night.is_legal(event) for event in answer.events):
            context.enter_events(Shuffle(already=bool(self.table.hand)), source=source)  # the count must be wrong
        match answer.events:
            case [move] if hand and isinstance(move, Move):  # it concerns this hand, even if the next one has begun
                add_move(context, hand, TypedInput(self._recorder.create_id(), move, self._recorder.advance_clock()))
            case [_, *_]:
                self.enter(*answer.events, source=source)
        self._update(source)

    def undo(self) -> Entry:
        """Take back the newest key that is still waiting, or else the night's last entry."""
        context, recorder, before = self._context, self._recorder, self.table.hand
        for key in context.waiting_keys[-1:]:
            recorder.put(replace(key, is_retracted=True))
            self._update()
            return Entry(0, 0, key.source, (key.event,))
        entry = self.night.undo()
        hand, after = context.last_hand_start, self.table.hand
        if hand and before and after:
            is_key = entry.source != "camera" and not any(isinstance(event, Revise) for event in entry.events)
            for retraction in recorder.select(Retraction) if is_key else ():
                if retraction.id in self._undo_retraction_ids:  # it was undone only to reach this key
                    recorder.put(replace(retraction, is_retracted=True))
            self._undo_retraction_ids += record_edit(recorder, hand.id, before, after, is_key_undo=is_key)
            recorder.put(replace(hand, seats=context.get_seats(after)))
        elif hand and after:  # a person undid the end of the hand, so a person must end it again
            recorder.put(replace(hand, end_time=None))
            context.put_fact(CONFIRMATION, "required", hand)
            context.is_concluded = False
        self._undo_time = recorder.advance_clock()
        self._update()
        return entry

    def redo(self) -> Entry:
        before, hand = self.table.hand, self._context.hand
        entry = self.night.redo()
        if self._recorder.records:
            record_entry(self._context, hand, before, entry.events)
        self._undo_time = self._recorder.advance_clock() if self.night.can_redo else None
        self._update()
        return entry

    def observe(self, observation: Observation) -> None:
        recorder, was_lost, self._is_camera_lost = self._recorder, self._is_camera_lost, observation.is_lost
        recorder.record_observation(observation)
        is_timer_running = recorder.time - recorder.change_time < self._config.final_delay_seconds
        is_due = is_timer_running and recorder.time - self._update_time >= POLL_SECONDS
        if is_due or recorder.revision != self._updated_revision or was_lost != observation.is_lost:
            self._update()

    def mark_camera_lost(self) -> None:
        """Play goes on by keyboard, and the next observation rejoins it."""
        self._is_camera_lost = False
        if self._recorder.records or self._recorder.is_available:
            self._recorder.mark_unavailable()
            self._update()

    def imply_deal(self) -> None:
        """The hand whose antes are in was dealt and is over, although neither the camera nor a key said so."""
        self._context.is_deal_implied = True
        self.conclude()

    def conclude(self) -> None:
        """No more evidence will come for the current hand: settle it, or raise the question that keeps it open."""
        self._context.is_concluded = True
        self._update()

    @contextmanager
    def hold_payment(self) -> Iterator[None]:
        """Settle nothing within the block, as while a person is correcting the hand."""
        self._settler.is_payment_held = True
        try:
            yield
        finally:
            self._settler.is_payment_held = False

    def _normalize_event(self, event: Event) -> Event:
        if isinstance(event, Hit | Show | Dora):
            return event.model_copy(update={"piece": parse_piece(self.table.game, event.piece).name})
        return event

    def _update(self, source: Source = "camera") -> None:
        recorder = self._recorder
        self._update_time, self._updated_revision = recorder.time, -1
        pieces = recorder.select(PieceRecord)
        for record, face in recorder.generate_masked():
            if is_public_by_position(record, face, pieces, self.table.game, self._config):
                recorder.reveal(record)
        if (undo_time := self._undo_time) is not None and self.table.hand:
            is_resumed = any(max(piece.first_present_time, piece.removed_time or 0) > undo_time for piece in pieces)
            self._undo_time = None if is_resumed else undo_time
        while self._advance(source, is_paused=self._undo_time is not None):
            source = "camera"
        recorder.flush()
        self._updated_revision = recorder.revision

    def _advance(self, source: Source, *, is_paused: bool) -> bool:
        """Take the next step that the evidence calls for and return True, or else set `question`."""
        context, table = self._context, self.table
        if table.hand and not context.hand and self._recorder.is_available:
            context.start_hand(table.hand, context.next_start_time)
        if self._recorder.is_reacquiring and source == "camera":
            return False
        self._settler.proposed_bets = {}
        result = self._settler.advance_hand(hand, source, is_paused=is_paused) if (hand := context.hand) else False
        if not (result or table.hand or is_paused) and (
            self._recorder.is_available or context.waiting_keys or context.is_deal_implied
        ):
            result = advance_opening(context)
        self.question = result if isinstance(result, Question) else CAMERA_MOVED if self._is_camera_lost else None
        return result is True
