"""One hand of Toppan, from the deal to the payments."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Self

from assistant.errors import IllegalError
from assistant.rules.hand import BET_LIMIT_IN_ANTES, Hand, Holding, Phase, check_ante, check_bet_known, deal_face_down
from assistant.rules.house_rules import ToppanRules
from assistant.rules.moves import Bet, Challenge, Fold, Hit, Move, Show
from assistant.rules.payments import Bonus, Outcome, Payment, Settlement, merge_payments
from assistant.rules.piece import UNKNOWN, Piece
from assistant.rules.shoe import Shoe
from assistant.rules.toppan.caps import cap_payments
from assistant.rules.toppan.value import Value, compute_possible_values, evaluate_tiles

# Settlement is refused if the hidden tiles allow this many combinations of payments.
MAX_COMBINATION_COUNT = 2000


@dataclass(frozen=True, kw_only=True)
class ToppanHand(Hand):
    rules: ToppanRules
    bank: int
    indicator: Piece

    @classmethod
    def deal(
        cls,
        dealer: str,
        antes: dict[str, int],
        table_ante: int,
        rules: ToppanRules,
        shoe: Shoe,
        *,
        bank: int,
        indicator: Piece,
        bankrolls: dict[str, int],
    ) -> Self:
        """`shoe` must already count `indicator` as seen."""
        for name, points in antes.items():
            check_ante(name, points, table_ante, bankrolls.get(name))
        return cls(
            players=tuple(Holding(name, ante=points, bankroll=bankrolls.get(name)) for name, points in antes.items()),
            dealer=Holding(dealer),
            table_ante=table_ante,
            rules=rules,
            shoe=deal_face_down(shoe, len(antes) + 1),
            bank=bank,
            indicator=indicator,
        )

    @property
    def players_in_turn_order(self) -> tuple[Holding, ...]:
        return self.players[::-1]

    def get_value(self, holding: Holding) -> Value | None:
        """Return the value of `holding`, or None while one of its tiles is unknown."""
        return None if UNKNOWN in holding.pieces else evaluate_tiles(holding.pieces, self.indicator)

    @property
    def standing_players(self) -> tuple[Holding, ...]:
        """The players who are neither called nor publicly decided, in turn order."""
        return tuple(
            player for player in self.players_in_turn_order if not (player.called_at or self.is_decided(player))
        )

    def is_decided(self, player: Holding) -> bool:
        """Return True if `player` has folded, or has shown a bust or a special hand."""
        value = self.get_value(player)
        return player.is_folded or (value is not None and (value.is_bust or value.special is not None))

    @property
    def is_dealer_finished(self) -> bool:
        value = self.get_value(self.dealer)
        if value is None:
            return False
        # A call entered while the dealer held Under means that the dealer took the win.
        has_taken_win = self.dealer.is_done or any(
            p.called_at == value.tile_count and not self.is_decided(p) for p in self.players
        )
        return value.is_final or (value.special is Bonus.UNDER and has_taken_win)

    @property
    def phase(self) -> Phase:
        if not all(player.is_done for player in self.players):
            return Phase.PLAYERS
        if self.standing_players and not self.is_dealer_finished:
            return Phase.DEALER
        return Phase.SHOW if any(holding.is_hidden for holding in self.holdings) else Phase.OVER

    @property
    def turn(self) -> str | None:
        match self.phase:
            case Phase.PLAYERS:
                return next(player.name for player in self.players_in_turn_order if not player.is_done)
            case Phase.DEALER:
                return self.dealer.name
        return next((holding.name for holding in (*self.players_in_turn_order, self.dealer) if holding.is_hidden), None)

    def get_bet_range(self, name: str) -> tuple[int, int]:
        player = self.get_holding(name)
        maximum = BET_LIMIT_IN_ANTES * player.ante
        return player.ante, maximum if player.bankroll is None else min(maximum, player.bankroll - player.ante)

    def _apply_move(self, move: Move, holding: Holding) -> Self:
        if isinstance(move, Show):
            return self._show_tile(holding, move.piece)
        if isinstance(move, Challenge):
            return self._apply_call(holding.name)
        if holding is self.dealer:
            return self._apply_dealer_move(move)
        if holding.is_done:
            raise IllegalError("{name}'s turn is over", name=holding.name)
        hand = self._stand_earlier_players(holding.name)
        match move:
            case Bet():
                return hand._apply_bet(holding, move.points)
            case Fold():
                if holding.bet is not None:
                    raise IllegalError("{name} may not fold after betting", name=holding.name)
                return hand._replace_holding(replace(holding, is_folded=True, is_done=True))
            case Hit():
                _check_has_bet(holding)
                return hand._apply_hit(holding, move.piece)._end_turn_if_decided(holding.name)
        return hand._apply_stand(holding)

    def _apply_stand(self, holding: Holding) -> Self:
        _check_has_bet(holding)
        return super()._apply_stand(holding)

    def _apply_hit(self, holding: Holding, piece_text: str) -> Self:
        if self.shoe.remaining_count:
            return super()._apply_hit(holding, piece_text)
        # The shoe is empty, so the used tiles are shuffled back in.
        return Hand._apply_hit(replace(self, shoe=self._create_reshuffled_shoe()), holding, piece_text)

    @property
    def _pieces_on_table(self) -> list[Piece]:
        return [self.indicator, *super()._pieces_on_table]

    def _show_tile(self, holding: Holding, piece_text: str) -> Self:
        if holding is self.dealer:
            return self._stand_earlier_players(holding.name)._apply_show(holding, piece_text)
        if holding.is_hidden and not holding.is_folded:
            _check_has_bet(holding)
        return self._apply_show(holding, piece_text)._end_turn_if_decided(holding.name)

    def _end_turn_if_decided(self, name: str) -> Self:
        player = self.get_holding(name)
        value = self.get_value(player)
        return self._replace_holding(replace(player, is_done=True)) if value and value.is_final else self

    def _begin_dealer_turn(self) -> Self:
        hand = self._stand_earlier_players(self.dealer.name)
        if hand.is_dealer_finished:
            raise IllegalError("the dealer's hand is finished")
        if not hand.standing_players:
            raise IllegalError("no player is left standing")
        return hand

    def _has_dealer_under(self) -> bool:
        value = self.get_value(self.dealer)
        return value is not None and value.special is Bonus.UNDER

    def _apply_dealer_move(self, move: Move) -> Self:
        if isinstance(move, Bet | Fold):
            raise IllegalError("the dealer never bets or folds")
        hand = self._begin_dealer_turn()
        if isinstance(move, Hit):
            return hand._apply_hit(hand.dealer, move.piece)
        if not hand._has_dealer_under():
            raise IllegalError("the dealer must hit or call")
        return hand._replace_holding(replace(hand.dealer, is_done=True))

    def _apply_call(self, name: str) -> Self:
        hand = self._begin_dealer_turn()
        if hand._has_dealer_under():
            raise IllegalError("a dealer who holds Under cannot call")
        if name != self.dealer.name and hand.is_decided(hand.get_holding(name)):
            raise IllegalError("{name} is not standing", name=name)
        return hand._apply_challenge(hand.get_holding(name))

    def compute_settlement(self) -> Settlement:
        hand = self._stand_earlier_players(self.dealer.name)
        for player in self.players:
            if not player.is_done and not self.is_decided(player):
                raise IllegalError("{name} has not finished", name=player.name)
        if hand.phase is Phase.DEALER:
            raise IllegalError("{name} is still standing", name=hand.standing_players[0].name)
        unseen = self._get_hidden_candidates()
        candidates_by_player = [self._compute_possible_payments(player, unseen) for player in self.players]
        bankrolls = {player.name: player.bankroll for player in self.players if player.bankroll is not None}
        results: list[tuple[Payment, ...]] = []
        for candidates in islice(product(*candidates_by_player), MAX_COMBINATION_COUNT):
            results.append(cap_payments(candidates, self.bank, bankrolls, self.rules))
            if len(results) == MAX_COMBINATION_COUNT or Settlement(results[-1]).net != Settlement(results[0]).net:
                player = next(
                    player
                    for player, candidates in zip(self.players, candidates_by_player, strict=True)
                    if len(candidates) > 1
                )
                raise _create_hidden_tile_error(player if UNKNOWN in player.pieces else self.dealer)
        return Settlement(tuple(merge_payments(payments) for payments in zip(*results, strict=True)))

    def find_payment(self, player: Holding) -> Payment | None:
        if player in self.standing_players and not self.is_dealer_finished:
            return None
        with suppress(IllegalError):
            payments = self._compute_possible_payments(player, self._get_hidden_candidates())
            return payments[0] if len(payments) == 1 else None
        return None

    def _compute_possible_payments(self, player: Holding, unseen: list[Piece]) -> list[Payment]:
        """Return one payment for each amount that the unknown tiles allow."""
        if player.is_folded:
            return [Payment(player.name, Outcome.FOLD, -1, ante=player.ante)]
        check_bet_known(player)
        player_values = compute_possible_values(player.pieces, self.indicator, unseen)
        if not player_values:
            raise _create_hidden_tile_error(player)
        is_dealer_irrelevant = all(player_value.is_bust or player_value.special for player_value in player_values)
        dealer_values = {Value()} if is_dealer_irrelevant else self._compute_dealer_values(player, unseen)
        payments_by_amount: dict[int, set[Payment]] = {}
        for player_value, dealer_value in product(player_values, dealer_values):
            payment = self._compare_values(player, player_value, dealer_value)
            payments_by_amount.setdefault(payment.points, set()).add(payment)
        return [merge_payments(list(payments)) for payments in payments_by_amount.values()]

    def _compute_dealer_values(self, player: Holding, unseen: list[Piece]) -> set[Value]:
        tiles_at_call = self.dealer.pieces[: player.called_at]
        dealer_values = compute_possible_values(tiles_at_call, self.indicator, unseen)
        if not dealer_values:
            raise _create_hidden_tile_error(self.dealer)
        if len(tiles_at_call) < len(self.dealer.pieces):
            # The dealer hit after this call, and a dealer who holds Under cannot call.
            dealer_values = {value for value in dealer_values if value.special is not Bonus.UNDER}
            if not dealer_values:
                raise IllegalError("a dealer who holds Under cannot call")
        return dealer_values

    def _compare_values(self, player: Holding, player_value: Value, dealer_value: Value) -> Payment:
        name, ante, bet = player.name, player.ante, player.bet or 0
        if player_value.is_bust:
            return Payment(name, Outcome.BUST, -1, bet, ante=ante)
        if player_value.special:
            return Payment(name, Outcome.SPECIAL, 1, bet, player_value.factors)
        if dealer_value.is_bust:
            factors = player_value.factors if self.rules.dealer_bust_pays == "with_dora" else ()
            return Payment(name, Outcome.DEALER_BUST, 1, bet, factors)
        if dealer_value.special:
            return Payment(name, Outcome.DEALER_SPECIAL, -1, bet, dealer_value.factors, ante)
        if player_value.half_points > dealer_value.half_points:
            payment = Payment(name, Outcome.HIGHER, 1, bet, player_value.factors)
        elif player_value.half_points < dealer_value.half_points:
            payment = Payment(name, Outcome.LOWER, -1, bet, dealer_value.factors, ante)
        else:
            payment = Payment(name, Outcome.PUSH, -1, ante=ante)
        return replace(
            payment, player_half_points=player_value.half_points, dealer_half_points=dealer_value.half_points
        )


def _create_hidden_tile_error(holding: Holding) -> IllegalError:
    return IllegalError("{name}'s hidden tile decides the payment", name=holding.name)


def _check_has_bet(player: Holding) -> None:
    if player.bet is None:
        raise IllegalError("{name} must bet or fold first", name=player.name)
