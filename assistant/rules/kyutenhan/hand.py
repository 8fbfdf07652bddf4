"""One round of Kyūtenhan, from the deal to the payments."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from assistant.errors import IllegalError
from assistant.rules.hand import BET_LIMIT_IN_ANTES, Hand, Holding, Phase, check_ante, check_bet_known, deal_face_down
from assistant.rules.house_rules import KyutenhanRules
from assistant.rules.kyutenhan.value import Value, compute_possible_values, evaluate_cards
from assistant.rules.moves import Bet, Challenge, Fold, Hit, Move, Show, Stand
from assistant.rules.payments import Factor, Outcome, Payment, Settlement, merge_payments
from assistant.rules.piece import UNKNOWN
from assistant.rules.shoe import Shoe

STOP_RANKS = ("9", "10")


@dataclass(frozen=True, kw_only=True)
class KyutenhanHand(Hand):
    rules: KyutenhanRules

    @classmethod
    def deal(cls, dealer: str, antes: dict[str, int], table_ante: int, rules: KyutenhanRules, shoe: Shoe) -> Self:
        for name, points in antes.items():
            check_ante(name, points, table_ante, None)
        return cls(
            players=tuple(Holding(name, ante=points) for name, points in antes.items()),
            dealer=Holding(dealer, pieces=()),
            table_ante=table_ante,
            rules=rules,
            shoe=deal_face_down(shoe, len(antes)),
        )

    @property
    def has_dealer_ten(self) -> bool:
        return bool(self.dealer.pieces) and self.dealer.pieces[0].rank == "10"

    @property
    def draw_count(self) -> int:
        return max(0, len(self.dealer.pieces) - 1)

    @property
    def base_challenge_count(self) -> int:
        """The required challenges before one is added for each draw."""
        if self.draw_count and self.rules.quota_after_draw == "majority":
            return len(self.players) // 2 + 1
        return (len(self.players) + 1) // 2

    @property
    def required_challenges(self) -> int:
        return 0 if self.has_dealer_ten else min(len(self.players), self.base_challenge_count + self.draw_count)

    @property
    def challenge_count(self) -> int:
        return sum(player.called_at is not None for player in self.players)

    @property
    def phase(self) -> Phase:
        if not self.dealer.pieces:
            return Phase.UP_CARD
        if self.has_dealer_ten:
            return Phase.OVER
        if not all(player.is_done for player in self.players):
            return Phase.PLAYERS
        if any(player.bet is None for player in self.players):
            return Phase.BETS
        if any(player.called_at and player.is_hidden for player in self.players):
            return Phase.SHOW
        return Phase.OVER if self.challenge_count == len(self.players) else Phase.DEALER

    @property
    def turn(self) -> str | None:
        match self.phase:
            case Phase.PLAYERS:
                return next(player.name for player in self.players if not player.is_done)
            case Phase.BETS:
                return next(player.name for player in self.players if player.bet is None)
            case Phase.SHOW:
                return next(player.name for player in self.players if player.called_at and player.is_hidden)
            case Phase.OVER:
                return None
        return self.dealer.name

    def get_bet_range(self, name: str) -> tuple[int, int]:
        if self.rules.limit_basis == "own":
            return 1, BET_LIMIT_IN_ANTES * self.get_holding(name).ante
        return 1, self.rules.limit or BET_LIMIT_IN_ANTES * self.table_ante

    def _apply_move(self, move: Move, holding: Holding) -> Self:
        is_dealer = holding is self.dealer
        if isinstance(move, Show):
            return self._apply_show(holding, move.piece)
        if not self.dealer.pieces:
            if is_dealer and isinstance(move, Hit):
                return self._apply_hit(holding, move.piece)
            raise IllegalError("enter the dealer's first card before any other move")
        if self.has_dealer_ten:
            raise IllegalError("the dealer's 10 ended the round")
        match move:
            case Fold():
                raise IllegalError("Kyūtenhan has no fold")
            case Bet():
                hand = self._stand_earlier_players(self.dealer.name)
                if holding.bet is None and not is_dealer and hand.turn != holding.name:
                    raise IllegalError("{name} must bet first", name=hand.turn)
                return hand._apply_bet(hand.get_holding(holding.name), move.points)
            case Challenge():
                self._check_bets_placed()
                return self._apply_challenge(holding)
            case Hit() if is_dealer:
                self._check_bets_placed()
                if self.challenge_count:
                    raise IllegalError("the dealer may not draw after the first challenge")
                if evaluate_cards(holding.pieces, is_dealer=True).is_bust:
                    raise IllegalError("the dealer may not draw once bust")
                return self._apply_hit(holding, move.piece)
            case Stand() if is_dealer:
                raise IllegalError("the dealer stands by challenging")
        return self._apply_player_move(move, holding)

    def _apply_player_move(self, move: Hit | Stand, player: Holding) -> Self:
        if _has_stop_card(player):
            raise IllegalError("a hit of {rank} ends {name}'s turn", rank=player.pieces[-1].rank, name=player.name)
        if player.is_done:
            raise IllegalError("{name}'s turn is over", name=player.name)
        hand = self._stand_earlier_players(player.name)
        if isinstance(move, Stand):
            return hand._apply_stand(player)
        hand = hand._apply_hit(player, move.piece)
        player = hand.get_holding(player.name)
        return hand._apply_stand(player) if _has_stop_card(player) else hand

    def _check_bets_placed(self) -> None:
        for player in self.players:
            if player.bet is None:
                raise IllegalError("{name} must bet first", name=player.name)

    def compute_settlement(self) -> Settlement:
        if self.has_dealer_ten:
            return Settlement(
                tuple(Payment(player.name, Outcome.DEALER_TEN, 1, ante=player.ante) for player in self.players), 0
            )
        self._check_bets_placed()
        required_count, challenge_count = self.required_challenges, self.challenge_count
        if challenge_count < required_count:
            raise IllegalError(
                "too few challenges: {required} required, {made} made", required=required_count, made=challenge_count
            )
        return Settlement(tuple(self._compute_payment(player) for player in self.players), required_count)

    def find_payment(self, player: Holding) -> Payment | None:
        with suppress(IllegalError):
            return self._compute_payment(player) if player.called_at else None
        return None

    def _compute_payment(self, player: Holding) -> Payment:
        if player.called_at is None:
            return Payment(player.name, Outcome.UNCHALLENGED)
        check_bet_known(player)
        unseen = self._get_hidden_candidates() if UNKNOWN in player.pieces + self.dealer.pieces else ()
        payments = [
            self._compare_values(player, player_value, dealer_value)
            for player_value in compute_possible_values(player.pieces, unseen)
            for dealer_value in compute_possible_values(self.dealer.pieces, unseen, is_dealer=True)
        ]
        if len({payment.points for payment in payments}) != 1:
            holder = player if UNKNOWN in player.pieces else self.dealer
            raise IllegalError("{name}'s hidden card decides the payment", name=holder.name)
        return merge_payments(payments)

    def _compare_values(self, player: Holding, player_value: Value, dealer_value: Value) -> Payment:
        if player_value.is_bust and dealer_value.is_bust:
            outcome, has_won = Outcome.BOTH_BUST, self.rules.both_bust == "player"
        else:
            has_won = player_value.strength >= dealer_value.strength
            if player_value.special:
                outcome = Outcome.SPECIAL
            elif player_value.is_bust or dealer_value.is_bust:
                outcome = Outcome.BUST if player_value.is_bust else Outcome.DEALER_BUST
            else:
                outcome = Outcome.TIE if player_value == dealer_value else Outcome.HIGHER if has_won else Outcome.LOWER
        return Payment(
            player.name,
            outcome,
            1 if has_won else -1,
            stake=player.ante + (player.bet or 0),
            factors=(Factor(player_value.special, 2),) if player_value.special else (),
            player_half_points=player_value.half_points,
            dealer_half_points=dealer_value.half_points,
        )


def _has_stop_card(player: Holding) -> bool:
    return len(player.pieces) > 1 and player.pieces[-1].rank in STOP_RANKS
