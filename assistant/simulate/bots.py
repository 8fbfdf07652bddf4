"""Bots that play a legal night through the rules engine, and track the hidden pieces as ground truth."""

import random
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from assistant.errors import IllegalError, StorageError
from assistant.night import events as e
from assistant.night.bank import get_bid_step, get_min_bank
from assistant.night.hand_file import format_hand_toml
from assistant.night.night import Night
from assistant.night.reducer import apply_event
from assistant.night.table import Step, Table
from assistant.rules.game import MIN_PEOPLE, Game
from assistant.rules.hand import Hand, Phase
from assistant.rules.house_rules import HouseRules, KyutenhanRules, ToppanRules
from assistant.rules.kyutenhan import value as kyutenhan
from assistant.rules.kyutenhan.hand import KyutenhanHand
from assistant.rules.moves import Bet, Challenge, Fold, Hit, Show, Stand
from assistant.rules.payments import Bonus
from assistant.rules.piece import UNKNOWN, Piece
from assistant.rules.record import Record, create_record
from assistant.rules.shoe import ALL_PIECES
from assistant.rules.toppan import value as toppan
from assistant.rules.toppan.hand import ToppanHand

NAMES = ("Aki", "Ben", "Chie", "Dan", "Emi", "Fumi", "Gen", "Hana", "Ichi", "Jun", "Kei", "Leo", "Mio", "Nao")
MAX_ROUND_COUNT = 100_000
_OBSERVABLE_EVENTS = (e.Deal, e.Dora, e.Settle, Hit, Stand, Show, Challenge)


@dataclass(frozen=True, slots=True)
class SimulatedEvent:
    """One event of a simulated night, with its ground truth.

    `is_typed` is True if the camera cannot observe `event`, so that the dealer must type it. `table` is the state after
    `event`. `hidden` maps each owner to the true face-down piece. `truth` is the complete hand, if `event` settles one.
    """

    event: e.Event
    is_typed: bool
    table: Table
    hidden: dict[str, str] = field(default_factory=dict)
    truth: Record | None = None


def play_night(
    game: Game, seed: int, round_count: int, people_count: int = 5, *, is_routine: bool = False
) -> Iterator[SimulatedEvent]:
    """Yield the events of a night of `round_count` settled hands. Seats are numbered from 1 to `people_count`.

    With `is_routine`, the house rules are the defaults, the people stay, and all who can afford it ante the minimum.
    """
    if not MIN_PEOPLE <= people_count <= game.max_people:
        raise IllegalError(
            "this game seats {minimum} to {maximum} people, not {people_count}",
            minimum=MIN_PEOPLE,
            maximum=game.max_people,
            people_count=people_count,
        )
    if not 1 <= round_count <= MAX_ROUND_COUNT:
        raise IllegalError(
            "a simulated night has 1 to {maximum} hands, not {round_count}",
            maximum=MAX_ROUND_COUNT,
            round_count=round_count,
        )
    return NightGenerator(game, seed, people_count, is_routine).generate_night(round_count)


def check_output_directory(output_directory: Path) -> None:
    if (night_path := output_directory / "night.db").exists():
        raise StorageError("{path}: already exists; delete it or name another directory", path=night_path)


def write_ground_truth(simulated_events: list[SimulatedEvent], output_directory: Path) -> None:
    """Write `night.db`, which must not exist, and `hands/0001.toml`…, replacing any earlier hand files."""
    check_output_directory(output_directory)
    (output_directory / "hands").mkdir(parents=True, exist_ok=True)
    for stale_path in (output_directory / "hands").glob("[0-9][0-9][0-9][0-9]*.toml"):
        stale_path.unlink(missing_ok=True)
    with Night(output_directory / "night.db", is_durable=False) as night:
        events = []
        for simulated_event in simulated_events:
            events.append(simulated_event.event)
            if simulated_event.truth:
                night.enter(*events)
                events.clear()
                (output_directory / "hands" / f"{simulated_event.table.hands_played:04}.toml").write_bytes(
                    format_hand_toml(simulated_event.truth).encode()
                )


class NightGenerator:
    def __init__(self, game: Game, seed: int, people_count: int, is_routine: bool = False) -> None:
        self.game, self.seat_count, self.is_routine = game, people_count, is_routine
        self.rng = random.Random(f"{game} {seed}")
        self.table = Table()
        self.stock: list[Piece] = []
        self.hidden: dict[str, Piece] = {}

    def generate_night(self, round_count: int) -> Iterator[SimulatedEvent]:
        yield self.emit_event(e.Start(game=self.game))
        rules = HouseRules().with_chip_unit(self.table.ante) if self.is_routine else self.choose_house_rules()
        yield self.emit_event(e.SetRules(rules=rules))
        for name in NAMES[: self.seat_count]:
            yield self.emit_join(name)
        while self.table.hands_played < round_count:
            if self.table.hands_played:
                yield from self.generate_table_changes()
            yield from self.generate_setup_events()
            yield from self.generate_antes()
            if self.table.antes:
                yield from self.generate_hand()
            elif self.table.reign and self.sample_bool(0.5):
                yield self.emit_event(e.Retire())

    def sample_bool(self, probability: float) -> bool:
        return self.rng.random() < probability

    def emit_event(self, event: e.Event, *, is_typed: bool = False, truth: Record | None = None) -> SimulatedEvent:
        self.table = apply_event(self.table, event)
        hidden = {name: piece.name for name, piece in self.hidden.items()}
        return SimulatedEvent(event, is_typed or not isinstance(event, _OBSERVABLE_EVENTS), self.table, hidden, truth)

    def generate_decision(self, name: str, bot_event: e.Event) -> Generator[SimulatedEvent, None, e.Event]:
        """Emit and return the bet, fold, exchange or retirement of `name`."""
        yield self.emit_event(bot_event)
        return bot_event

    def draw_piece(self) -> Piece:
        shoe = self.table.shoe
        if not shoe.remaining_count:  # the rules return the used tiles to the stock
            hand = self.table.hand
            assert isinstance(hand, ToppanHand)
            self.refill_stock(
                [hand.indicator, *(tile for holding in hand.holdings for tile in self.get_true_pieces(holding.name))]
            )
        return self.stock.pop()

    def refill_stock_if_shuffled(self) -> None:
        shoe = self.table.shoe
        if shoe.remaining_count != len(self.stock):
            self.refill_stock(
                [piece for name in shoe.seen for piece in set(ALL_PIECES[self.game]) if piece.name == name]
            )

    def refill_stock(self, excluded_pieces: list[Piece]) -> None:
        self.stock = list(ALL_PIECES[self.game])
        for piece in excluded_pieces:
            self.stock.remove(piece)
        self.rng.shuffle(self.stock)

    def get_true_pieces(self, name: str) -> tuple[Piece, ...]:
        assert self.table.hand
        return tuple(self.hidden[name] if p is UNKNOWN else p for p in self.table.hand.get_holding(name).pieces)

    # Between hands

    def choose_house_rules(self) -> HouseRules:
        def choose_option(*values: object) -> object:
            return values[0] if self.sample_bool(0.65) else self.rng.choice(values[1:])

        cards = {
            "limit_basis": choose_option("table", "own"),
            "quota_after_draw": choose_option("half", "majority"),
            "both_bust": choose_option("player", "dealer"),
            "reshuffle": choose_option("every_round", "when_low"),
        }
        tiles = {
            "exchange_counts": choose_option("thresholds", "hands"),
            "dora_redraw": choose_option("dealer", "shuffle", "hand"),
            "dealer_bust_pays": choose_option("bet", "with_dora"),
            "chip_unit": choose_option(1, 10, 100),
        }
        return HouseRules(kyutenhan=KyutenhanRules.model_validate(cards), toppan=ToppanRules.model_validate(tiles))

    def emit_join(self, name: str) -> SimulatedEvent:
        seat = next(seat for seat in range(1, self.seat_count + 1) if not self.table.get_person_at_seat(seat))
        points = self.rng.choice([30, 50, 50] if self.game is Game.KYUTENHAN else [12_000, 20_000, 30_000])
        return self.emit_event(e.Join(name=name, seat=seat, points=points))

    def generate_table_changes(self) -> Iterator[SimulatedEvent]:
        names = [person.name for person in self.table.seated_people]
        if self.is_routine:
            pass
        elif len(names) < self.seat_count and self.sample_bool(0.4):
            yield self.emit_join(self.rng.choice([name for name in NAMES[: self.seat_count + 2] if name not in names]))
        elif self.sample_bool(0.015):
            yield self.emit_event(e.Leave(name=self.rng.choice(names)))
            if self.table.step is Step.PEOPLE:
                yield self.emit_join(next(name for name in NAMES if name not in names))
        elif self.sample_bool(0.015):
            yield self.emit_event(e.Sit(name=self.rng.choice(names), seat=self.rng.randint(1, self.seat_count)))
        elif self.sample_bool(0.015):
            yield self.emit_event(e.SetRules(rules=self.choose_house_rules()))
        for person in self.table.seated_people:
            if person.get_points(self.game) < 5 * self.table.ante and self.sample_bool(0.5):
                yield self.emit_event(e.BuyIn(name=person.name, points=30 if self.game is Game.KYUTENHAN else 15_000))
        if self.game is Game.TOPPAN and self.sample_bool(0.03):
            yield self.emit_event(e.Shuffle())

    def generate_setup_events(self) -> Iterator[SimulatedEvent]:
        while (step := self.table.step) is not Step.ANTE:
            table = self.table
            if step is Step.BUY_IN:
                yield self.emit_event(e.BuyIn(name=self.rng.choice(table.players), points=20_000))
            elif step is Step.ROLL:
                names = table.dice_leaders if table.auction.rolls else table.players
                yield self.emit_event(e.Roll(rolls={name: self.rng.randint(1, 6) for name in names}))
            elif step is Step.AUCTION:
                yield from self.generate_auction()
            elif step is Step.EXCHANGE:
                offers = table.exchange_offers[:3]
                is_continuing = offers and self.sample_bool(0.75)
                assert table.dealer
                yield from self.generate_decision(
                    table.dealer, e.Exchange(points=self.rng.choice(offers)) if is_continuing else e.Retire()
                )
            elif step is Step.SHUFFLE:
                yield self.emit_event(e.Shuffle())
            else:
                self.refill_stock_if_shuffled()
                yield self.emit_event(e.Dora(piece=self.draw_piece().name))

    def generate_auction(self) -> Iterator[SimulatedEvent]:
        yield from self.generate_bids(self.table.players)
        table = self.table
        name = table.auction.bidder or table.dice_leaders[0]
        yield self.emit_event(
            e.TakeBank(name=name, points=table.auction.bid or get_min_bank(len(table.seated_people), table.ante))
        )

    def generate_bids(self, names: list[str]) -> Iterator[SimulatedEvent]:
        people_count, ante = len(self.table.seated_people), self.table.ante
        for _ in range(self.rng.choice([0, 0, 1, 2, 3])):
            bid = self.table.auction.get_min_bid(people_count, ante) + get_bid_step(ante) * self.rng.choice([0, 0, 1])
            eligible_names = [n for n in names if self.table.get_points(n) >= bid and n != self.table.auction.bidder]
            if eligible_names:
                yield self.emit_event(e.Bid(name=self.rng.choice(eligible_names), points=bid))

    def generate_antes(self) -> Iterator[SimulatedEvent]:
        return map(self.emit_event, self.choose_antes())

    def choose_antes(self) -> Iterator[e.Ante]:
        sit_out_probability = 1 if self.sample_bool(0.01) else 0.07
        for name in self.table.players:
            points, maximum = self.table.ante * self.rng.choice([1, 1, 1, 1, 2, 3]), self.table.get_max_ante(name)
            if self.is_routine:
                points, sit_out_probability = self.table.ante, 0
            is_playing = not self.sample_bool(sit_out_probability) and (maximum is None or points <= maximum)
            yield e.Ante(name=name, points=points * is_playing)

    # During a hand

    def generate_hand(self) -> Iterator[SimulatedEvent]:
        table = self.table
        assert table.dealer
        self.refill_stock_if_shuffled()
        holders = [name for name in table.players if table.antes[name]] + [table.dealer] * (self.game is Game.TOPPAN)
        self.hidden = {name: self.stock.pop() for name in holders}
        yield self.emit_event(e.Deal())
        misdeal_index = self.rng.randint(0, 3) if self.sample_bool(0.02) else -1
        moves = self.generate_kyutenhan_moves() if self.game is Game.KYUTENHAN else self.generate_toppan_moves()
        for move_index in count():
            if move_index == misdeal_index and not self.current_hand.result:
                yield self.emit_event(e.Misdeal())
                break
            if (simulated_event := next(moves, None)) is None:
                yield self.emit_event(e.Settle(), truth=self.create_true_record())
                break
            yield simulated_event
        self.hidden = {}

    @property
    def current_hand(self) -> Hand:
        assert self.table.hand
        return self.table.hand

    def create_true_record(self) -> Record:
        hand = self.current_hand
        players = tuple(replace(player, pieces=self.get_true_pieces(player.name)) for player in hand.players)
        return create_record(replace(hand, players=players))

    def emit_hit(self, name: str) -> SimulatedEvent:
        return self.emit_event(Hit(name=name, piece=self.draw_piece().name))

    def emit_show(self, name: str) -> SimulatedEvent:
        return self.emit_event(Show(name=name, piece=self.hidden[name].name))

    def can_hit(self, name: str) -> bool:
        return self.current_hand.is_legal(Hit(name=name, piece=UNKNOWN.name))

    def generate_kyutenhan_moves(self) -> Iterator[SimulatedEvent]:
        dealer = self.current_hand.dealer.name
        yield self.emit_hit(dealer)
        if self.current_hand.phase is Phase.OVER:
            return
        names = [player.name for player in self.current_hand.players]
        for name in names:
            while self.can_hit(name) and self.should_draw_card(kyutenhan.evaluate_cards(self.get_true_pieces(name))):
                yield self.emit_hit(name)
            if self.current_hand.is_legal(Stand(name=name)):
                yield self.emit_event(Stand(name=name))
        for name in names:
            is_high_bet = kyutenhan.evaluate_cards(self.get_true_pieces(name)).strength >= 15 or self.sample_bool(0.25)
            maximum = self.current_hand.get_bet_range(name)[1]
            yield from self.generate_decision(
                name, Bet(name=name, points=self.rng.randint(3, maximum) if is_high_bet else self.rng.randint(1, 3))
            )
        while self.can_hit(dealer) and kyutenhan.evaluate_cards(
            self.get_true_pieces(dealer)
        ).half_points < self.rng.randint(6, 13):
            yield self.emit_hit(dealer)
        hand = self.current_hand
        assert isinstance(hand, KyutenhanHand)
        self.rng.shuffle(names)
        for index, name in enumerate(names):
            if index < hand.required_challenges or self.sample_bool(0.12):
                yield self.emit_event(Challenge(name=name), is_typed=index >= hand.required_challenges)
                yield self.emit_show(name)
            elif self.sample_bool(0.1):
                yield self.emit_show(name)  # a voluntary show

    def should_draw_card(self, value: kyutenhan.Value) -> bool:
        return (
            self.sample_bool(0.12)
            if value.is_bust
            else not value.special and value.half_points < self.rng.randint(9, 14)
        )

    def evaluate_true_tiles(self, name: str) -> toppan.Value:
        hand = self.current_hand
        assert isinstance(hand, ToppanHand)
        return toppan.evaluate_tiles(self.get_true_pieces(name), hand.indicator)

    def should_draw_tile(self, value: toppan.Value) -> bool:
        if value.special is Bonus.UNDER:
            return value.half_points < 12 and self.sample_bool(0.5)
        return not value.is_final and (
            value.half_points < self.rng.randint(10, 15) or (value.east_count > 0 and self.sample_bool(0.5))
        )

    def generate_toppan_moves(self) -> Iterator[SimulatedEvent]:
        for player in self.current_hand.players_in_turn_order:
            yield from self.generate_toppan_player_moves(player.name)
        yield from self.generate_toppan_dealer_moves(self.current_hand.dealer.name)
        for holding in (self.current_hand.dealer, *self.current_hand.players_in_turn_order):
            if holding.is_hidden:
                yield self.emit_show(holding.name)

    def generate_toppan_player_moves(self, name: str) -> Iterator[SimulatedEvent]:
        if self.sample_bool(0.3 if 8 <= self.evaluate_true_tiles(name).half_points <= 12 else 0.04):
            move: Fold | Bet = Fold(name=name)
        else:
            minimum, maximum = self.current_hand.get_bet_range(name)
            move = Bet(name=name, points=min(maximum, minimum * self.rng.choice([1, 1, 2, 3, 5, 10])))
        if isinstance((yield from self.generate_decision(name, move)), Fold):
            yield self.emit_show(name)
            return
        while self.should_draw_tile(self.evaluate_true_tiles(name)):
            yield self.emit_hit(name)
        value = self.evaluate_true_tiles(name)
        if (value.is_bust or value.special) and not self.sample_bool(0.05):
            yield self.emit_show(name)
        elif value.is_final and self.sample_bool(0.5):
            yield self.emit_hit(name)  # the player has not noticed that the value is final
        if self.current_hand.is_legal(Stand(name=name)):
            yield self.emit_event(Stand(name=name))
        if self.sample_bool(0.004):
            yield self.emit_event(e.Shuffle())

    def generate_toppan_dealer_moves(self, dealer: str) -> Iterator[SimulatedEvent]:
        while self.current_hand.phase is Phase.DEALER:
            hand, value = self.current_hand, self.evaluate_true_tiles(dealer)
            assert isinstance(hand, ToppanHand)
            if self.should_draw_tile(value) or (not value.is_final and not value.special and self.sample_bool(0.06)):
                yield self.emit_hit(dealer)
            elif value.is_bust or value.special:
                if hand.dealer.is_hidden:
                    yield self.emit_show(dealer)
                if self.current_hand.phase is Phase.DEALER:
                    yield self.emit_event(Stand(name=dealer))
            else:
                name = self.rng.choice(hand.standing_players).name
                yield self.emit_event(Challenge(name=name))
                yield self.emit_show(name)
                if hand.dealer.is_hidden and self.sample_bool(0.5):
                    yield self.emit_show(dealer)
