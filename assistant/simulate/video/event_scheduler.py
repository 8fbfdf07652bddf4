"""Conversion of a night's events to player motions and to timed key entries."""

from collections.abc import Iterable, Iterator
from functools import partial
from random import Random

from assistant.night import events as e
from assistant.night.key_file import TimedEvent
from assistant.night.table import Table
from assistant.rules.moves import Bet, Challenge, Fold, Hit, Show, Stand
from assistant.simulate.bots import SimulatedEvent
from assistant.simulate.video.ground_truth import Irregularity
from assistant.simulate.video.player_motion import PlayerMotion
from assistant.simulate.video.table import SeatState

MIN_KEY_DELAY_SECONDS, MAX_KEY_DELAY_SECONDS, _KEY_GAP_SECONDS = -0.7, 1.3, 0.05


class EventScheduler:
    def __init__(self, motion: PlayerMotion, rng: Random) -> None:
        self._motion, self._rng = motion, rng
        self.keys: list[TimedEvent] = []
        self.irregularities: list[Irregularity] = []
        self._previous_table = Table()

    def schedule_events(self, events: Iterable[SimulatedEvent]) -> Iterator[SimulatedEvent]:
        """Schedule each of `events` when it is requested, and yield it."""
        for simulated in events:
            self._schedule_event(simulated)
            yield simulated

    def _schedule_event(self, simulated: SimulatedEvent) -> None:
        motion, before, after = self._motion, self._previous_table, simulated.table
        # Only a shuffle, typed or required by the rules, increases the remaining count.
        is_shuffled = after.game is before.game and after.shoe.remaining_count > before.shoe.remaining_count
        if is_shuffled and after.hand:
            motion.shuffle_pieces()
        self._animate_event(simulated)
        if simulated.is_typed:
            self._schedule_key(simulated.event)
        if before.hand and not after.hand:
            motion.pause_for_result()
            motion.clear_table()
        if not after.indicator:
            motion.discard_indicator()
        if not after.hand and (is_shuffled or isinstance(simulated.event, e.Shuffle)):
            motion.shuffle_pieces()
        self._previous_table = after

    def _animate_event(self, simulated: SimulatedEvent) -> None:
        motion, get_seat = self._motion, partial(self._get_seat, simulated)
        if isinstance(simulated.event, e.Deal | e.Dora) and simulated.table.dealer:
            motion.dealer = get_seat(simulated.table.dealer)
        match simulated.event:
            case e.Ante(name=name, points=points) if points:
                motion.place_ante(get_seat(name), points)
            case e.Deal():
                motion.deal_hand([(get_seat(name), face) for name, face in simulated.hidden.items()])
            case e.Dora(piece=face):
                motion.reveal_indicator(face)
            case Hit(name=name, piece=face):
                motion.deal_hit(get_seat(name), face)
            case Show(name=name, piece=face):
                motion.reveal_piece(get_seat(name), face)
            case Bet(name=name, points=int(points)):
                motion.place_bet(get_seat(name), points)
            case Stand() | Fold():
                motion.pause_to_decide()
            case e.Misdeal():
                motion.add_pause(0.9, 1.6)
            case Challenge() | e.Settle():
                motion.add_pause(0, 0.2)
            case _:
                motion.add_pause(*((0.3, 0.8) if motion.deal_number else (0.1, 0.3)))

    def _get_seat(self, simulated: SimulatedEvent, name: str) -> SeatState:
        return self._motion.table.seats[(simulated.table.get_person(name).seat or 0) - 1]

    def _schedule_key(self, event: e.Event) -> None:
        delay_seconds = min(max(self._rng.gauss(0.15, 0.45), MIN_KEY_DELAY_SECONDS), MAX_KEY_DELAY_SECONDS)
        earliest_time = self.keys[-1].time + _KEY_GAP_SECONDS if self.keys else 0
        self.keys.append(TimedEvent(round(max(self._motion.time + delay_seconds, earliest_time), 3), event))
