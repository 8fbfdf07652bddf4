"""Selection of irregularities for about half of a night's hands, and their scheduling among its events."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile
from random import Random
from typing import NamedTuple

from assistant.night import events as e
from assistant.night.key_file import TimedEvent
from assistant.rules.game import Game
from assistant.rules.moves import Bet, Challenge, Hit, Move, Show, Stand
from assistant.rules.tiles import EAST, RED_FIVES
from assistant.simulate.bots import SimulatedEvent
from assistant.simulate.video.event_scheduler import EventScheduler
from assistant.simulate.video.ground_truth import Irregularity, IrregularityKind
from assistant.simulate.video.irregular_motion import IrregularMotion

IRREGULAR_HAND_PROBABILITY, SECOND_IRREGULARITY_PROBABILITY = 0.47, 0.25
MIN_LATE_SECONDS, MAX_LATE_SECONDS = 2, 30


class _Plan(NamedTuple):
    """An irregularity of the person `name`, at the hand's events from `first_index` to `last_index`."""

    kind: IrregularityKind
    name: str
    first_index: int
    last_index: int
    face: str | None = None


class IrregularScheduler(EventScheduler):
    _motion: IrregularMotion

    def __init__(self, motion: IrregularMotion, key_rng: Random, rng: Random) -> None:
        super().__init__(motion, key_rng)
        self._plan_rng = rng
        self._plans: list[_Plan] = []
        self._event_index, self._hand_number, self._hold_start_time, self._key_delay_seconds = 0, 0, 0.0, 0.0

    def schedule_events(self, events: Iterable[SimulatedEvent]) -> Iterator[SimulatedEvent]:
        for hand in _group_by_hand(events):
            self._plans = _choose_plans(hand, self._plan_rng) if hand[-1].truth else []
            self._hand_number, self._key_delay_seconds = hand[-1].table.hands_played, 0
            for self._event_index, simulated in enumerate(hand):
                self._schedule_event(simulated)
                yield simulated

    def _animate_event(self, simulated: SimulatedEvent) -> None:
        motion, index, is_animated = self._motion, self._event_index, False
        plans = [plan for plan in self._plans if plan.first_index <= index <= plan.last_index]
        for plan in plans:
            seat, start_time, end_time = self._get_seat(simulated, plan.name), motion.time, None
            match plan.kind, plan.face:
                case IrregularityKind.WRONG_SEAT, str(face):
                    motion.deal_to_wrong_seat(seat, face)
                    is_animated = True
                case IrregularityKind.REVEALED_AT_ROW_END, str(face):
                    motion.reveal_at_row_end(seat, face)
                    is_animated = True
                case IrregularityKind.HIT_TAKEN_BACK, str(face):
                    motion.take_back_hit(seat, face)
                case IrregularityKind.SHOWN_AND_HIDDEN, _:
                    motion.show_hidden_piece(seat)
                case IrregularityKind.ROW_REPLACED, _:
                    motion.replace_row(seat)
                case IrregularityKind.CLEARED_EARLY, _:
                    motion.clear_seat(seat)
                case IrregularityKind.STOOD_ON_EDGE, _:
                    end_time = motion.stand_hidden_tile(seat)
                case IrregularityKind.HELD_IN_HAND, _ if index == plan.first_index:
                    self._hold_start_time = start_time
                    motion.pick_up_hidden_piece(seat)
                    continue
                case IrregularityKind.HELD_IN_HAND, _ if index == plan.last_index:
                    start_time = self._hold_start_time
                    motion.put_down_hidden_piece(seat)
                case _:
                    continue
            self._record_irregularity(plan.kind, plan.name, start_time, end_time or motion.time, plan.face)
        if not is_animated:
            super()._animate_event(simulated)
        for plan in plans:
            if plan.kind is IrregularityKind.HELD_IN_HAND and index < plan.last_index:
                motion.extend_hold(self._get_seat(simulated, plan.name))

    def _schedule_key(self, event: e.Event) -> None:
        """From a `LATE_KEY` plan on, delay the hand's keys. Keys stay in order, so later ones can be late too."""
        kinds = {plan.kind for plan in self._plans if plan.first_index == self._event_index}
        if IrregularityKind.LATE_KEY in kinds:
            self._key_delay_seconds = self._plan_rng.uniform(MIN_LATE_SECONDS + 0.01, MAX_LATE_SECONDS)
        super()._schedule_key(event)
        due_time, name = self._motion.time, getattr(event, "name", None)
        if self._key_delay_seconds:
            self.keys[-1] = TimedEvent(max(self.keys[-1].time, round(due_time + self._key_delay_seconds, 3)), event)
        key_time = self.keys[-1].time
        if key_time - due_time >= MIN_LATE_SECONDS:
            self._record_irregularity(IrregularityKind.LATE_KEY, name, due_time, key_time)
        if IrregularityKind.DUPLICATE_KEY in kinds:
            self.keys.append(TimedEvent(round(key_time + self._plan_rng.uniform(0.15, 0.6), 3), event))
            self._record_irregularity(IrregularityKind.DUPLICATE_KEY, name, key_time, self.keys[-1].time)

    def _record_irregularity(
        self, kind: IrregularityKind, name: str | None, start_time: float, end_time: float, face: str | None = None
    ) -> None:
        start_time, end_time = round(start_time, 3), round(end_time, 3)
        self.irregularities.append(Irregularity(kind, self._hand_number, name, start_time, end_time, face))


def _group_by_hand(events: Iterable[SimulatedEvent]) -> Iterator[list[SimulatedEvent]]:
    """Yield the events up to and including each settlement, and then any that remain."""
    hand = []
    for simulated in events:
        hand.append(simulated)
        if simulated.truth:
            yield hand
            hand = []
    if hand:
        yield hand


def _choose_plans(hand: list[SimulatedEvent], rng: Random) -> list[_Plan]:
    """Return up to two plans of different kinds for different people. Each possible kind is equally likely."""
    plans: list[_Plan] = []
    candidates = list(_generate_candidates(hand, rng))
    for probability in (IRREGULAR_HAND_PROBABILITY, SECOND_IRREGULARITY_PROBABILITY):
        if rng.random() >= probability or not candidates:
            break
        kind = rng.choice(sorted({plan.kind for plan in candidates}))
        plans.append(rng.choice([plan for plan in candidates if plan.kind is kind]))
        candidates = [plan for plan in candidates if plan.kind is not kind and plan.name != plans[-1].name]
        # A wrong seat needs another row on the table, which these two kinds can remove.
        conflict = {IrregularityKind.WRONG_SEAT, IrregularityKind.HELD_IN_HAND, IrregularityKind.CLEARED_EARLY}
        candidates = [plan for plan in candidates if not {kind, plan.kind} <= conflict]
    # A plan that replaces its event's animation goes last, so that the other still precedes the event.
    return sorted(
        plans, key=lambda plan: plan.kind in (IrregularityKind.WRONG_SEAT, IrregularityKind.REVEALED_AT_ROW_END)
    )


def _generate_candidates(hand: list[SimulatedEvent], rng: Random) -> Iterator[_Plan]:
    """Yield every possible plan. A plan's action precedes or replaces that of the event at its index."""
    events = [simulated.event for simulated in hand]
    start_index = max((index + 1 for index, event in enumerate(events) if isinstance(event, e.Misdeal)), default=0)
    move_indices = defaultdict[str, list[int]](list)
    for index in range(start_index, len(events)):
        if isinstance(event := events[index], Move):
            move_indices[event.name].append(index)
    dealt_faces = {getattr(event, "piece", None) for event in events} | set(hand[-1].hidden.values())
    # A red five or an East that is seen would change when the next shuffle is due.
    excluded_faces = dealt_faces | {tile.name for tile in (EAST, *RED_FIVES)}

    for index in range(max(start_index, 1), len(events)):
        event, table, hidden = events[index], hand[index - 1].table, hand[index].hidden
        if isinstance(event, e.Ante | Bet) and event.points:
            yield _Plan(IrregularityKind.LATE_KEY, event.name, index, index)
            yield _Plan(IrregularityKind.DUPLICATE_KEY, event.name, index, index)
        if not (table.hand and isinstance(event, Move)):
            continue
        for holding in table.hand.holdings:
            name, is_player = holding.name, holding.name != table.dealer
            if len(holding.pieces) > 1:
                yield _Plan(IrregularityKind.ROW_REPLACED, name, index, index)
            if holding.is_hidden and is_player:
                yield _Plan(IrregularityKind.SHOWN_AND_HIDDEN, name, index, index, hidden[name])
            if holding.is_hidden and table.game is Game.TOPPAN:
                yield _Plan(IrregularityKind.STOOD_ON_EDGE, name, index, index)
        name, holding = event.name, table.hand.get_holding(event.name)
        if isinstance(event, Hit):
            yield _Plan(IrregularityKind.WRONG_SEAT, name, index, index, event.piece)
        if isinstance(event, Show) and len(holding.pieces) > 1:
            yield _Plan(IrregularityKind.REVEALED_AT_ROW_END, name, index, index, event.piece)
        if name == table.dealer:
            continue
        faces = [piece.name for piece in table.shoe.get_unseen_pieces() if piece.name not in excluded_faces]
        if isinstance(event, Stand) and faces:
            yield _Plan(IrregularityKind.HIT_TAKEN_BACK, name, index, index, rng.choice(faces))
        if index == move_indices[name][0] and (move_count := _count_turn_moves(events[index:], name)):
            yield _Plan(IrregularityKind.HELD_IN_HAND, name, index, index + move_count)
        # In Kyūtenhan, only a challenge decides a seat.
        is_decided = table.game is Game.TOPPAN or isinstance(events[index - 1], Challenge)
        if isinstance(event, Show) and is_decided and index == move_indices[name][-1] and index + 2 < len(events):
            yield _Plan(IrregularityKind.CLEARED_EARLY, name, index + 1, index + 1)


def _count_turn_moves(events: list[e.Event], name: str) -> int:
    return len(list(takewhile(lambda event: isinstance(event, Hit | Bet | Stand) and event.name == name, events)))
