"""The state and moves that both games share. Each game subclasses `Hand`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property, reduce
from typing import Literal, NamedTuple, Self

from assistant.errors import IllegalError
from assistant.rules.moves import Bet, Challenge, Fold, Hit, Move, Show, Stand
from assistant.rules.notation import parse_piece
from assistant.rules.payments import Payment, Settlement
from assistant.rules.piece import UNKNOWN, Piece
from assistant.rules.shoe import Shoe

BET_LIMIT_IN_ANTES = 10
UNKNOWN_BET = 0  # `Holding.bet` when a bet was made and its amount is not known


class Phase(StrEnum):
    UP_CARD = "up_card"  # Kyūtenhan: waiting for the dealer's first card
    PLAYERS = "players"  # players hit or stand; in Toppan they first bet or fold
    BETS = "bets"  # Kyūtenhan
    DEALER = "dealer"  # the dealer draws, challenges or calls
    SHOW = "show"  # only hidden pieces remain to be turned up
    OVER = "over"


class LegalMove(NamedTuple):
    """A legal move, without its piece or amount."""

    kind: str
    name: str


@dataclass(frozen=True, slots=True)
class Holding:
    """One person's state in a hand. `called_at` is the dealer's piece count at the challenge or call."""

    name: str
    pieces: tuple[Piece, ...] = (UNKNOWN,)
    ante: int = 0
    bankroll: int | None = None
    bet: int | None = None
    is_done: bool = False
    is_folded: bool = False
    called_at: int | None = None

    @property
    def is_hidden(self) -> bool:
        return self.pieces[:1] == (UNKNOWN,)


@dataclass(frozen=True, kw_only=True)
class Hand(ABC):
    """An immutable hand. `players` are clockwise from the dealer's left.

    `initial_hand` is the state before the first move, or None while there are no moves.
    """

    players: tuple[Holding, ...]
    dealer: Holding
    table_ante: int
    shoe: Shoe
    moves: tuple[Move, ...] = ()
    initial_hand: Self | None = field(default=None, repr=False, compare=False)

    @property
    @abstractmethod
    def phase(self) -> Phase: ...

    @property
    @abstractmethod
    def turn(self) -> str | None:
        """The name of the person who moves next, or None once the hand is over."""

    @abstractmethod
    def get_bet_range(self, name: str) -> tuple[int, int]:
        """Return the minimum and maximum bet of the player `name`."""

    @abstractmethod
    def compute_settlement(self) -> Settlement:
        """Return the payments. Raise IllegalError if a pending move or a hidden piece could change them."""

    @abstractmethod
    def find_payment(self, player: Holding) -> Payment | None:
        """Return the payment of `player`, before any cap, if the moves so far decide it."""

    @abstractmethod
    def _apply_move(self, move: Move, holding: Holding) -> Self: ...

    @property
    def players_in_turn_order(self) -> tuple[Holding, ...]:
        return self.players

    @property
    def holdings(self) -> tuple[Holding, ...]:
        return (*self.players, self.dealer)

    def get_holding(self, name: str) -> Holding:
        for holding in self.holdings:
            if holding.name == name:
                return holding
        raise IllegalError("{name} is not in this hand", name=name)

    def play(self, move: Move) -> Self:
        """Return the hand after `move`. Raise IllegalError if the rules forbid it."""
        next_hand = self._dispatch_move(move)
        return replace(next_hand, moves=(*self.moves, move), initial_hand=self.initial_hand or self)

    def replay_moves(self, moves: Iterable[Move]) -> Self:
        """Return the initial hand after `moves`, discarding the current moves."""
        return reduce(lambda hand, move: hand.play(move), moves, self.initial_hand or self)

    def mark_seen(self, piece_text: str) -> Self:
        """Count a piece outside every holding as seen, in `initial_hand` too, so that a replay keeps it."""
        shoe = self.shoe.draw_piece(parse_piece(self.shoe.game, piece_text))
        return replace(self, shoe=shoe, initial_hand=self.initial_hand and self.initial_hand.mark_seen(piece_text))

    def replay_with_shoe(self, shoe: Shoe) -> Self:
        """Return the hand with the same deal and moves, dealt from `shoe`."""
        initial_hand = self.initial_hand or self
        shoe = deal_face_down(shoe, sum(len(holding.pieces) for holding in initial_hand.holdings))
        return replace(initial_hand, shoe=shoe).replay_moves(self.moves)

    def is_legal(self, move: Move) -> bool:
        try:
            self._dispatch_move(move)
        except IllegalError:
            return False
        return True

    def is_bet_open(self, name: str, points: int) -> bool:
        """Return True if the player `name` has no known bet yet, and could bet `points` in turn."""
        minimum, maximum = self.get_bet_range(name)
        return name != self.dealer.name and not self.get_holding(name).bet and minimum <= points <= maximum

    def _dispatch_move(self, move: Move) -> Self:
        holding = self.get_holding(move.name)
        if isinstance(move, Bet) and holding.bet == UNKNOWN_BET and move.points != "?":
            return self._apply_bet(replace(holding, bet=None), move.points)  # the amount may come at any time
        return self._apply_move(move, holding)

    @cached_property
    def legal_moves(self) -> tuple[LegalMove, ...]:
        """Every legal move. A later seat's move is legal where it implies that the earlier seats stood."""
        return tuple(
            LegalMove(move.kind, name)
            for name in (holding.name for holding in (*self.players_in_turn_order, self.dealer))
            for move in (
                Bet(name=name, points=self.get_bet_range(name)[0]),
                Fold(name=name),
                Hit(name=name, piece=UNKNOWN.name),
                Stand(name=name),
                Challenge(name=name),
                Show(name=name, piece=UNKNOWN.name),
            )
            if self.is_legal(move)
        )

    @cached_property
    def result(self) -> Settlement | None:
        """The settlement, or None while it is undetermined."""
        try:
            return self.compute_settlement()
        except IllegalError:
            return None

    @property
    def _pieces_on_table(self) -> list[Piece]:
        return [piece for holding in self.holdings for piece in holding.pieces]

    def _create_reshuffled_shoe(self) -> Shoe:
        """Return a full shoe minus the pieces on the table."""
        return reduce(Shoe.draw_piece, self._pieces_on_table, Shoe(self.shoe.game))

    def _get_hidden_candidates(self) -> list[Piece]:
        """Return the possible hidden pieces. Earlier hands are ignored, because a shuffle may not have been entered."""
        return list(self._create_reshuffled_shoe().get_unseen_pieces()) if UNKNOWN in self._pieces_on_table else []

    def _replace_holding(self, holding: Holding) -> Self:
        if holding.name == self.dealer.name:
            return replace(self, dealer=holding)
        return replace(
            self, players=tuple(holding if player.name == holding.name else player for player in self.players)
        )

    def _stand_earlier_players(self, name: str) -> Self:
        """Apply a stand for each unfinished player before `name` in turn order; for the dealer, all players."""
        hand = self
        for player in self.players_in_turn_order:
            if player.name == name:
                break
            if not player.is_done:
                hand = hand._apply_stand(player)
        return hand

    def _apply_stand(self, holding: Holding) -> Self:
        return self._replace_holding(replace(holding, is_done=True))

    def _apply_hit(self, holding: Holding, piece_text: str) -> Self:
        piece = parse_piece(self.shoe.game, piece_text)
        return replace(
            self._replace_holding(replace(holding, pieces=(*holding.pieces, piece))), shoe=self.shoe.draw_piece(piece)
        )

    def _apply_show(self, holding: Holding, piece_text: str) -> Self:
        if not holding.is_hidden:
            raise IllegalError("{name} has nothing left to show", name=holding.name)
        piece = parse_piece(self.shoe.game, piece_text)
        shown_holding = replace(holding, pieces=(piece, *holding.pieces[1:]))
        return replace(self._replace_holding(shown_holding), shoe=self.shoe.reveal_piece(piece))

    def _apply_bet(self, player: Holding, points: int | Literal["?"]) -> Self:
        if player.name == self.dealer.name:
            raise IllegalError("the dealer does not bet")
        if player.bet is not None:
            raise IllegalError("{name} has already bet", name=player.name)
        if points == "?":
            return self._replace_holding(replace(player, bet=UNKNOWN_BET))
        minimum, maximum = self.get_bet_range(player.name)
        if points < minimum:
            raise IllegalError("{name}'s bet is below the minimum of {minimum}", name=player.name, minimum=minimum)
        if player.bankroll is not None and player.ante + points > player.bankroll:
            raise IllegalError("{name}'s ante + bet is over the bankroll", name=player.name)
        if points > maximum:
            raise IllegalError("{name}'s bet is over the limit of {maximum}", name=player.name, maximum=maximum)
        return self._replace_holding(replace(player, bet=points))

    def _apply_challenge(self, player: Holding) -> Self:
        if player.name == self.dealer.name:
            raise IllegalError("only a player can be challenged")
        if player.called_at is not None:
            raise IllegalError("{name} has already been challenged", name=player.name)
        return self._replace_holding(replace(player, called_at=len(self.dealer.pieces)))


def check_bet_known(player: Holding) -> None:
    if player.bet == UNKNOWN_BET:
        raise IllegalError("the amount of {name}'s bet is not known", name=player.name)


def check_ante(name: str, points: int, table_ante: int, bankroll: int | None) -> None:
    if points < table_ante:
        raise IllegalError("{name}'s ante is less than the table's {ante}", name=name, ante=table_ante)
    if bankroll is not None and 2 * points > bankroll:
        raise IllegalError("{name}'s ante is over half the bankroll", name=name)


def deal_face_down(shoe: Shoe, count: int) -> Shoe:
    return reduce(Shoe.draw_piece, [UNKNOWN] * count, shoe)
