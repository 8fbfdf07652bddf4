"""A simulated night in which people choose the amounts for some seats. Bots still play all the pieces."""

from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from assistant.night import events as e
from assistant.night.table import Table
from assistant.rules.game import Game
from assistant.rules.record import Record
from assistant.simulate.bots import NightGenerator, SimulatedEvent

type Reply = e.Event | Literal["pass", "bot"]


@dataclass(frozen=True, eq=False)
class Request:
    """A wait for an amount from each of `names` at `table`. Another thread adds to `replies`, and never removes."""

    table: Table
    names: tuple[str, ...]
    replies: dict[str, Reply] = field(default_factory=dict)


class InteractiveNight(NightGenerator):
    """While `request` is set, it yields events that only make time pass. A person's event is never `is_typed`."""

    def __init__(self, game: Game, seed: int, people_count: int, is_claimed: Callable[[str], bool]) -> None:
        super().__init__(game, seed, people_count, is_routine=True)
        self.request: Request | None = None
        self.true_hands: dict[int, Record] = {}  # by hand number
        self._is_claimed = is_claimed

    def create_true_record(self) -> Record:
        record = self.true_hands[self.table.hands_played + 1] = super().create_true_record()
        return record

    def _wait_for_replies(self, names: Iterable[str]) -> Generator[SimulatedEvent, None, dict[str, Reply]]:
        request = Request(self.table, tuple(filter(self._is_claimed, names)))
        try:
            while len(request.replies) < len(request.names):
                self.request = request
                yield SimulatedEvent(e.Ante(name=request.names[0], points=0), False, self.table)  # animated as a pause
        finally:  # a misdeal closes the generator
            self.request = None
        return request.replies

    def _emit_reply(self, event: e.Event) -> SimulatedEvent:
        return replace(self.emit_event(event), is_typed=False)

    def generate_decision(self, name: str, bot_event: e.Event) -> Generator[SimulatedEvent, None, e.Event]:
        replies = yield from self._wait_for_replies([name])
        if isinstance(reply := replies.get(name, "bot"), str):
            return (yield from super().generate_decision(name, bot_event))
        yield self._emit_reply(reply)
        return reply

    def generate_antes(self) -> Iterator[SimulatedEvent]:
        antes = {ante.name: ante for ante in self.choose_antes()}
        claimed_names = list(filter(self._is_claimed, antes))
        yield from (self.emit_event(ante) for name, ante in antes.items() if name not in claimed_names)
        replies = yield from self._wait_for_replies(claimed_names)
        for name in claimed_names:
            reply = replies.get(name, "bot")
            yield self.emit_event(antes[name]) if isinstance(reply, str) else self._emit_reply(reply)

    def generate_bids(self, names: list[str]) -> Iterator[SimulatedEvent]:
        """The bots bid first. Then each person may bid once."""
        yield from super().generate_bids([name for name in names if not self._is_claimed(name)])
        for name in names:
            table = self.table
            minimum = table.auction.get_min_bid(len(table.seated_people), table.ante)
            if name != table.auction.bidder and table.get_points(name) >= minimum:
                replies = yield from self._wait_for_replies([name])
                yield from (self._emit_reply(reply) for reply in replies.values() if not isinstance(reply, str))
