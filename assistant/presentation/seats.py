"""The view model of each seat. It is derived from the table state, which holds no hidden piece."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from assistant.night.table import Person, Step, Table
from assistant.presentation.i18n import format_amount, format_piece, format_signed, tr, translate
from assistant.rules.hand import UNKNOWN_BET, Hand, Holding, Phase
from assistant.rules.holding_summary import summarize_holding
from assistant.rules.kyutenhan.hand import KyutenhanHand
from assistant.rules.odds import compute_next_piece_odds
from assistant.rules.payments import Outcome
from assistant.rules.piece import format_half_points
from assistant.rules.tiles import is_dora
from assistant.rules.toppan.hand import ToppanHand

Tone = Literal["plain", "positive", "negative"]


@dataclass(frozen=True, slots=True)
class SeatView:
    """`net` is set once the payment is certain. `short_stake` replaces `stake` on a narrow seat."""

    name: str
    seat: int
    points: int
    is_dealer: bool
    pieces: tuple[str, ...] = ()
    dora_indices: tuple[int, ...] = ()
    total: str = ""
    is_partial: bool = False
    multiplier: int = 1
    stake: str = ""
    short_stake: str = ""
    status: str = ""
    tone: Tone = "plain"
    net: int | None = None
    is_sitting_out: bool = False

    @property
    def accessible_text(self) -> str:
        parts = [self.name, tr("Dealer") * self.is_dealer, format_amount(self.points), *map(format_piece, self.pieces)]
        parts += [self.total, self.stake, self.status, "" if self.net is None else format_signed(self.net)]
        return ", ".join(filter(None, parts))


def create_seat_views(table: Table, hand: Hand | None, proposed_bets: Mapping[str, int]) -> list[SeatView]:
    """`hand` is the current or just settled hand. `proposed_bets` are the camera's chip counts, by name."""
    holdings = {holding.name: holding for holding in hand.holdings} if hand else {}
    views = []
    for person in table.seated_people:
        dealer = hand.dealer.name if hand else table.dealer
        view = SeatView(person.name, person.seat or 0, person.get_points(table.game), person.name == dealer)
        if hand and person.name in holdings:
            view = _add_holding(view, hand, holdings[person.name])
            if person.name in proposed_bets:
                view = _add_stake(view, holdings[person.name].ante, f"{proposed_bets[person.name]:,}?")
        elif hand:
            view = replace(view, status=tr("Sits out"), is_sitting_out=True)
        else:
            view = _add_pre_deal_state(view, table, person)
        views.append(view)
    return views


def _add_pre_deal_state(view: SeatView, table: Table, person: Person) -> SeatView:
    name = person.name
    if name == table.auction.bidder:
        return replace(view, stake=tr("Bid {points}", points=table.auction.bid))
    if table.step is not Step.ANTE or view.is_dealer:
        return view
    points = table.antes.get(name, table.get_default_ante(name))
    if not points:
        return replace(
            view, status=tr("Out of points") if table.is_broke(name) else tr("Sits out"), is_sitting_out=True
        )
    return replace(view, stake=tr("Ante {points}", points=points) + (" ✓" if name in table.antes else ""))


def _add_stake(view: SeatView, ante: int, bet: str) -> SeatView:
    return replace(view, stake=tr("Ante {ante} + bet {bet}", ante=ante, bet=bet), short_stake=f"{ante:,} + {bet}")


def _add_holding(view: SeatView, hand: Hand, holding: Holding) -> SeatView:
    summary = summarize_holding(hand, holding)
    payment = hand.find_payment(holding) if holding.called_at else None
    tone: Tone = "plain"
    if holding.is_folded:
        status = tr("Folded")
    elif summary.special:
        status, tone = translate(summary.special), "positive"
    elif summary.is_bust:
        status, tone = tr("Bust"), "negative"
    elif payment:
        status = tr("Wins") if payment.points > 0 else tr("Push") if payment.outcome is Outcome.PUSH else tr("Loses")
        tone = "positive" if payment.points > 0 else "negative"
    elif holding.called_at:
        status = tr("Challenged") if isinstance(hand, KyutenhanHand) else tr("Called")
    else:
        status = tr("Stands") if holding.is_done and hand.phase is Phase.PLAYERS else ""
    if holding.bet is not None:
        view = _add_stake(view, holding.ante, "?" if holding.bet == UNKNOWN_BET else f"{holding.bet:,}")
    elif not view.is_dealer:
        view = replace(view, stake=tr("Ante {points}", points=holding.ante))
    net = hand.result.net["dealer" if view.is_dealer else holding.name] if hand.result else None
    if payment and isinstance(hand, KyutenhanHand):  # in Toppan the bank may still cut the amount
        net = payment.points
    has_lost = holding.is_folded or (net is not None and net <= 0 and not view.is_dealer)
    indicator = hand.indicator if isinstance(hand, ToppanHand) else None
    return replace(
        view,
        pieces=tuple(piece.name for piece in holding.pieces),
        dora_indices=tuple(
            index for index, tile in enumerate(holding.pieces) if indicator and is_dora(tile, indicator)
        ),
        total=format_half_points(summary.half_points) if summary.half_points else "",
        is_partial=summary.is_partial,
        multiplier=1 if has_lost else summary.multiplier,
        status=status,
        tone=tone,
        net=net,
    )


def format_odds(hand: Hand, name: str) -> str:
    """Return the odds of the next hit for `name`, or an empty string if no hit is legal."""
    odds = compute_next_piece_odds(hand, name) if ("hit", name) in hand.legal_moves else None
    if not odds:
        return ""
    probabilities = [
        (tr("Bust"), odds.bust),
        *((translate(bonus), probability) for bonus, probability in odds.specials.items()),
    ]
    return tr(
        "Next piece: {odds}",
        odds=" · ".join(f"{label} {_format_percent(probability)}" for label, probability in probabilities),
    )


def _format_percent(probability: Fraction) -> str:
    """Format `probability` without rounding to 0% or 100% unless it is exactly that."""
    if 0 < probability < Fraction(1, 1000):
        return "<0.1%"
    return ">99.9%" if Fraction(999, 1000) < probability < 1 else f"{float(probability):.1%}"
