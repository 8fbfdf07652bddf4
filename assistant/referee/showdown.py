"""Given every seat's pieces: who was challenged, called or folded, and the moves that this amounts to.

No camera sees these decisions. They are inferred from the order in which pieces were turned up, and from keys.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from assistant.referee.config import DecoderConfig
from assistant.referee.evidence import HandEvidence, Subject, Topic
from assistant.referee.holdings import Assignment, SeatExplanation
from assistant.referee.timing import Interval, compute_order_cost
from assistant.rules.hand import Hand
from assistant.rules.kyutenhan.hand import KyutenhanHand
from assistant.rules.moves import Bet, Challenge, Fold, Hit, Move, Show, Stand
from assistant.rules.notation import parse_piece
from assistant.rules.toppan.hand import ToppanHand
from assistant.rules.toppan.value import evaluate_tiles
from assistant.vision.observation import UNREAD

FOLDED = -1


class Call(NamedTuple):
    """`piece_count` is how many pieces the dealer held at `name`'s challenge: 0 for no challenge, or `FOLDED`."""

    name: str
    piece_count: int


class TypedMoves:
    """The keys of one hand that name no piece. Of two amounts or of a bet and a fold, the later one holds."""

    def __init__(self, evidence: HandEvidence) -> None:
        self.stakes: dict[str, Bet | Fold] = {}
        self.challenge_times: dict[str, float] = {}
        self.stands: list[Stand] = []
        stake_times: dict[str, float] = {}
        for key in evidence.keys:
            if isinstance(key.event, Bet | Fold):
                self.stakes[key.event.name] = key.event
                stake_times.setdefault(key.event.name, key.time)
            elif isinstance(key.event, Challenge):
                self.challenge_times.setdefault(key.event.name, key.time)
            elif isinstance(key.event, Stand):
                self.stands.append(key.event)
        self.stake_times = list(stake_times.values())


class Showdown(ABC):
    """The dealer's turn, for one explanation of every seat. `names` lists the players in order of decision."""

    def __init__(
        self,
        dealt: Hand,
        seats: Sequence[SeatExplanation],
        typed: TypedMoves,
        unobserved_shows: dict[str, Interval],
        evidence: HandEvidence,
        config: DecoderConfig,
    ) -> None:
        self._dealt, self._typed, self._facts, self._config = dealt, typed, evidence.facts, config
        self._unobserved_shows, self._is_over = unobserved_shows, evidence.is_over
        self.seats = {seat.name: seat for seat in seats}
        self._dealer = self.seats[dealt.dealer.name]
        self._players = [self.seats[player.name] for player in dealt.players_in_turn_order]
        self._player_hits = [hit.piece.interval for seat in self._players for hit in seat.hits]
        self._shows = {seat.name: seat.hidden.piece.interval for seat in self._players if seat.hidden}
        self._draws = [hit.piece.interval for hit in self._dealer.hits[0 if dealt.dealer.pieces else 1 :]]
        self.names = sorted((seat.name for seat in self._players), key=self._get_decision_time)

    def compute_turn_cost(self) -> float:
        """Return the cost of the hits that were made out of turn, such as a player's after the dealer's first draw."""
        return sum(self._compute_order_cost([hit], draw) for draw in self._draws[:1] for hit in self._player_hits)

    def generate_calls(self, calls: Sequence[Call]) -> Iterator[tuple[float, Call]]:
        """Yield the cost of each decision about the next player in `names`, after the decisions `calls`."""
        name = self.names[len(calls)]
        fact = self._facts.get(Subject(Topic.CALL, name))
        options = {self._parse_fact(fact): 0.0} if fact else self._compute_call_costs(self.seats[name], calls)
        return ((cost, Call(name, piece_count)) for piece_count, cost in options.items())

    def compute_final_cost(self, calls: Sequence[Call]) -> float:
        return 0

    @abstractmethod
    def generate_moves(self, calls: Sequence[Call]) -> Iterator[Move]:
        """Yield the moves in an order that the rules accept, which may differ from their order in time."""

    @abstractmethod
    def _compute_call_costs(self, seat: SeatExplanation, calls: Sequence[Call]) -> dict[int, float]: ...

    def _parse_fact(self, value: str) -> int:
        return int(value)

    def _get_decision_time(self, name: str) -> float:
        if name in self._shows or name in self._typed.challenge_times:
            return self._shows[name].end if name in self._shows else self._typed.challenge_times[name]
        return self._unobserved_shows[name].start if name in self._unobserved_shows else math.inf

    def _compute_order_cost(self, earlier: Sequence[Interval], later: Interval) -> float:
        return max((compute_order_cost(interval, later, self._config) for interval in earlier), default=0)

    @property
    def _stake_slack_seconds(self) -> float:
        return self._config.key_slack_seconds

    def _is_before_stakes(self, show: Interval) -> bool:
        """Return True if a bet was typed well after `show`, and the dealer's turn was seen only after that key.

        Either the key was late, or the piece was shown before the dealer's turn.
        """
        times = [time for time in self._typed.stake_times if time > show.end + self._stake_slack_seconds]
        return bool(times) and any(later.end > min(times) for later in (*self._shows.values(), *self._draws))

    def _get_stake(self, name: str) -> Bet | Fold:
        return self._typed.stakes.get(name) or Bet(name=name, points=UNREAD)

    def _generate_stands(self, name: str) -> Iterator[Stand]:
        return (stand for stand in self._typed.stands if stand.name == name)


def _create_hits(name: str, hits: Sequence[Assignment]) -> list[Hit]:
    return [Hit(name=name, piece=hit.face) for hit in hits]


def _generate_shows(seats: Sequence[SeatExplanation]) -> Iterator[Show]:
    return (
        Show(name=seat.name, piece=seat.hidden.face) for seat in seats if seat.hidden and seat.hidden.face != UNREAD
    )


class KyutenhanShowdown(Showdown):
    """The first cards that are turned up in the dealer's turn are the required challenges. Later ones are typed."""

    @cached_property
    def _required_count(self) -> int:
        assert isinstance(self._dealt, KyutenhanHand)
        pieces = tuple(parse_piece(self._dealt.shoe.game, hit.face) for hit in self._dealer.hits)
        return replace(self._dealt, dealer=replace(self._dealt.dealer, pieces=pieces)).required_challenges

    @property
    def _stake_slack_seconds(self) -> float:
        """With more cards shown than required, one that preceded every bet may be a hit that covers its back."""
        times = self._typed.stake_times
        is_surplus = times and len(self._shows) > self._required_count
        return (
            min(max(times) - min(times), self._config.key_slack_seconds)
            if is_surplus
            else self._config.key_slack_seconds
        )

    @property
    def _has_dealer_ten(self) -> bool:
        return any(hit.face.rstrip("SHDC") == "10" for hit in self._dealer.hits[:1])

    def compute_turn_cost(self) -> float:
        is_played_on = self._has_dealer_ten and bool(self._player_hits or self._draws or self._typed.stakes)
        return super().compute_turn_cost() + self._config.max_timing * is_played_on

    def _parse_fact(self, value: str) -> int:
        return int(value != "0")

    def _compute_call_costs(self, seat: SeatExplanation, calls: Sequence[Call]) -> dict[int, float]:
        config, key_time = self._config, self._typed.challenge_times.get(seat.name)
        if not seat.hidden:
            if key_time is None:
                unobserved = self._unobserved_shows.get(seat.name)
                return {0: 0, 1: self._compute_challenge_cost(calls, unobserved)} if unobserved else {0: 0}
            is_early = self._compute_order_cost(self._player_hits, Interval(key_time, key_time, is_typed=True)) > 0
            return {1: 0, 0: config.early_key if is_early else 2 * config.mistyped_key}
        show = seat.hidden.piece
        early_cost = self._compute_order_cost([*self._player_hits, *self._draws], show.interval)
        if key_time is not None:
            return {1: min(early_cost, config.early_show)}
        if show.interval.is_typed:
            return {0: 0, 1: config.unobserved_challenge}
        if show.is_turned_down:
            early_cost += config.unobserved_challenge * self._is_before_stakes(show.interval)
            return {0: 0, 1: config.turned_down_challenge + min(early_cost, config.unobserved_challenge)}
        if early_cost >= config.early_show:
            return {0: config.early_show, 1: min(early_cost, config.early_show + config.unobserved_challenge)}
        costs = {1: self._compute_challenge_cost(calls, show.interval), 0: 0.0}
        if self._is_before_stakes(show.interval):
            costs = {1: costs[1] + config.unobserved_challenge, 0: config.early_show}
        return costs

    def _get_skipped_shows(self, calls: Sequence[Call]) -> list[Interval]:
        """Return the cards that were turned up in the dealer's turn, left face up, and taken for showing off."""
        shows = [
            self.seats[name].hidden for name, piece_count in calls if not piece_count and not self._is_answered(name)
        ]
        return [
            show.piece.interval
            for show in shows
            if show
            and not (show.piece.is_turned_down or show.piece.interval.is_typed)
            and not self._is_before_stakes(show.piece.interval)
            and self._compute_order_cost([*self._player_hits, *self._draws], show.piece.interval)
            < self._config.early_show
        ]

    def _is_answered(self, name: str) -> bool:
        return Subject(Topic.CALL, name) in self._facts

    def _compute_challenge_cost(self, calls: Sequence[Call], show: Interval) -> float:
        """Return the cost of an untyped challenge at `show`: after every hit, and before any showing off in `calls`."""
        config, typed = self._config, self._typed.challenge_times
        cost = self._compute_order_cost([*self._player_hits, *self._draws], show)
        cost += max(
            (compute_order_cost(show, skipped, config) for skipped in self._get_skipped_shows(calls)), default=0
        )
        # A typed challenge that may have come later is past the required ones.
        earlier = [
            name
            for name, piece_count in calls
            if piece_count
            and not (
                name in typed
                and name in self._shows
                and compute_order_cost(show, self._shows[name], config) < config.margin
            )
        ]
        return cost + config.irregular_challenge * (len(earlier) >= self._required_count)

    def compute_final_cost(self, calls: Sequence[Call]) -> float:
        """Return the cost of each card that was shown off while challenges were still due."""
        untyped = [name for name, piece_count in calls if piece_count and name not in self._typed.challenge_times]
        typed_times = [self._shows[name] for name in self._typed.challenge_times if name in self._shows]
        cost = 0.0
        for skipped in self._get_skipped_shows(calls):
            earlier_count = sum(
                compute_order_cost(show, skipped, self._config) < self._config.margin for show in typed_times
            )
            answered_count = sum(self._is_answered(name) for name in self._typed.challenge_times)
            if len(untyped) + earlier_count + answered_count < self._required_count:
                cost += self._config.irregular_challenge
        return cost

    def generate_moves(self, calls: Sequence[Call]) -> Iterator[Move]:
        dealer, challenged = self._dealer, [name for name, piece_count in calls if piece_count]
        has_started = dealer.hits or challenged or self._typed.stakes or self._player_hits
        yield from _create_hits(dealer.name, dealer.hits[:1]) or [Hit(name=dealer.name, piece=UNREAD)] * bool(
            has_started
        )
        if self._has_dealer_ten:
            yield from _generate_shows(self._players)
            return
        for seat in self._players:
            yield from _create_hits(seat.name, seat.hits)
            yield from self._generate_stands(seat.name)
        typed_indices = [index for index, seat in enumerate(self._players, 1) if seat.name in self._typed.stakes]
        bet_count = len(self._players) if challenged or self._draws else max(typed_indices, default=0)
        yield from (self._get_stake(seat.name) for seat in self._players[:bet_count])
        yield from _create_hits(dealer.name, dealer.hits[1:])
        yield from (Challenge(name=name) for name in challenged)
        yield from _generate_shows(self._players)


class ToppanShowdown(Showdown):
    """A standing player's tile is turned up at the call, so its time among the dealer's hits dates the call."""

    def compute_turn_cost(self) -> float:
        """A player does not hit after showing, nor the dealer once every player has shown."""
        shows = list(self._shows.values()) if len(self._shows) == len(self._players) else []
        late_costs = (
            min((compute_order_cost(draw, show, self._config) for show in shows), default=0) for draw in self._draws
        )
        own_costs = (
            self._compute_order_cost([hit.piece.interval for hit in self.seats[name].hits], show)
            for name, show in self._shows.items()
        )
        return super().compute_turn_cost() + sum(late_costs) + sum(own_costs)

    def _compute_call_costs(self, seat: SeatExplanation, calls: Sequence[Call]) -> dict[int, float]:
        assert isinstance(self._dealt, ToppanHand)
        config, stake = self._config, self._typed.stakes.get(seat.name)
        key_time = self._typed.challenge_times.get(seat.name)
        if isinstance(stake, Fold):
            return {FOLDED: 0}
        piece_counts = range(1, len(self._draws) + 2)
        key_costs = {count: self._compute_key_cost(key_time, count) for count in piece_counts}
        if not seat.hidden:
            return {0: 0} if key_time is None else key_costs
        faces = [assignment.face for assignment in (seat.hidden, *seat.hits)]
        value = evaluate_tiles([parse_piece(self._dealt.shoe.game, face) for face in faces], self._dealt.indicator)
        if UNREAD not in faces and (value.is_bust or value.special):
            return {0: 0}
        show = seat.hidden.piece
        early_cost = self._compute_order_cost(self._player_hits, show.interval)
        costs = {count: early_cost + self._compute_call_time_cost(show.interval, count) for count in piece_counts}
        if show.interval.is_typed and key_time is not None:
            return key_costs
        if show.is_turned_down:
            # Until the hand is over, the tile may be shown again at its call.
            costs = {
                count: config.turned_down_challenge * (not self._is_over) + min(cost, config.ambiguous)
                for count, cost in costs.items()
            }
            costs[0] = 0
        elif early_cost or self._is_before_stakes(show.interval) or UNREAD in faces[1:]:
            # The tile may have been shown before the dealer's turn, and then the time of the call is unknown.
            undated_cost = config.early_show + config.unobserved_challenge * (early_cost > 0)
            costs = {count: min(cost, undated_cost) for count, cost in costs.items()} | {0: config.early_show}
        if key_time is not None:
            return {count: costs[count] + key_costs[count] for count in piece_counts}
        if not stake and not seat.hits:
            is_in_turn = early_cost >= config.max_timing or self._is_before_stakes(show.interval)
            costs = {count: cost + config.irregular_challenge * is_in_turn for count, cost in costs.items()}
            costs[FOLDED] = config.untyped_fold
        return costs

    def _compute_call_time_cost(self, call: Interval, piece_count: int) -> float:
        """Return the cost of `call` falling while the dealer held `piece_count` tiles."""
        before, after = self._draws[: piece_count - 1], self._draws[piece_count - 1 :]
        cost = self._compute_order_cost(before[-1:], call)
        return cost + (compute_order_cost(call, after[0], self._config) if after else 0)

    def _compute_key_cost(self, key_time: float | None, piece_count: int) -> float:
        """The same for a typed call, which may come early or late by any amount."""
        config = self._config
        if key_time is None:
            return 0
        before, after = self._draws[: piece_count - 1], self._draws[piece_count - 1 :]
        if any(draw.is_typed for draw in (*before[-1:], *after[:1])):
            return self._compute_call_time_cost(Interval(key_time, key_time, is_typed=True), piece_count)
        if before and key_time < before[-1].start - config.key_slack_seconds:
            return config.early_key
        return config.late_key if after and key_time > after[0].end + config.key_slack_seconds else 0

    def generate_moves(self, calls: Sequence[Call]) -> Iterator[Move]:
        dealer, piece_counts = self._dealer, dict(calls)
        is_dealer_turn = dealer.hits or dealer.hidden or any(count > 0 for count in piece_counts.values())
        active_indices = [
            index
            for index, seat in enumerate(self._players, 1)
            if is_dealer_turn
            or seat.hits
            or seat.name in self._typed.stakes
            or piece_counts[seat.name] == FOLDED
            or (seat.hidden and seat.hidden.face != UNREAD)
        ]
        for seat in self._players[: max(active_indices, default=0)]:
            yield Fold(name=seat.name) if piece_counts[seat.name] == FOLDED else self._get_stake(seat.name)
            yield from _create_hits(seat.name, seat.hits)
            yield from self._generate_stands(seat.name)
        for piece_count in range(1, len(dealer.hits) + 2):
            yield from (Challenge(name=name) for name, count in calls if count == piece_count)
            yield from _create_hits(dealer.name, dealer.hits[piece_count - 1 : piece_count])
        # The rules cut a hand that is shown late at its first bust or special hand, as if it had been declared.
        yield from _generate_shows([*self._players, dealer])
        yield from self._generate_stands(dealer.name)
