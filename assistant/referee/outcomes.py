"""What a hypothesis would pay, or the first fact that must be known before it can."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from assistant.errors import IllegalError
from assistant.referee.evidence import HandEvidence, Subject, Topic
from assistant.referee.holdings import SeatExplanation
from assistant.rules.hand import Hand, Holding
from assistant.rules.kyutenhan.hand import KyutenhanHand
from assistant.rules.shoe import Shoe
from assistant.rules.toppan.hand import ToppanHand
from assistant.vision.observation import UNREAD


class Outcome(NamedTuple):
    net: tuple[tuple[str, int], ...]
    is_shuffle_forced: bool


def find_outcome(
    hand: Hand, dealt: Hand, seats: dict[str, SeatExplanation], evidence: HandEvidence, margin: float
) -> Outcome | Subject:
    """Raises `IllegalError` if `hand` lacks nothing and still cannot be settled."""
    if not hand.dealer.pieces:
        return Subject(Topic.UP_CARD, hand.dealer.name)
    for up_card in seats[hand.dealer.name].hits[:1] if isinstance(hand, KyutenhanHand) else ():
        if up_card.face == UNREAD:  # a 10 would end the round
            return Subject(Topic.FACE, index=up_card.piece.id)
    try:
        settlement = hand.compute_settlement()
    except IllegalError as error:
        name = error.values.get("name")
        subjects = sorted(_generate_missing(hand, seats), key=lambda item: (item[0], item[1] != name))
        if not subjects:
            raise
        return subjects[0][2]
    for holding in get_judged_holdings(hand):
        subject = Subject(Topic.UNSEEN, holding.name)
        if subject not in evidence.facts and _is_occluded_to_the_end(holding, hand, seats, evidence):
            return subject
        # A hand that ended its owner's turn is legal only with some faces, so no hypothesis holds an unknown one.
        if isinstance(hand, ToppanHand) and holding is not hand.dealer and not holding.called_at:
            for assignment in filter(None, (seats[holding.name].hidden, *seats[holding.name].hits)):
                if dict(assignment.piece.face_costs).get(UNREAD, margin) < margin:
                    return Subject(Topic.FACE, index=assignment.piece.id)
    seen = Counter(dealt.shoe.seen) + Counter(piece.name for holding in hand.holdings for piece in holding.pieces)
    unknown_count = seen.pop(UNREAD, 0)
    shoe = Shoe(dealt.shoe.game, tuple(seen.elements()))
    if not shoe.is_shuffle_forced() and shoe.is_shuffle_forced(unknown_count) and evidence.is_over:
        return min(_generate_missing(hand, seats, every_holding=True))[2]
    return Outcome(tuple(settlement.net.items()), shoe.is_shuffle_forced())


def is_move_missing(outcome: Outcome | Subject) -> bool:
    """Return True if the hand lacks a show or a challenge, as opposed to a face, an amount, or nothing."""
    return isinstance(outcome, Subject) and outcome.topic not in (Topic.FACE, Topic.BET, Topic.UNSEEN)


def get_judged_holdings(hand: Hand) -> list[Holding]:
    """Return the holdings whose pieces are compared or counted in a payment."""
    if isinstance(hand, KyutenhanHand):
        return [*(player for player in hand.players if player.called_at), hand.dealer]
    return [holding for holding in hand.holdings if not holding.is_folded]


def _generate_missing(
    hand: Hand, seats: dict[str, SeatExplanation], *, every_holding: bool = False
) -> Iterator[tuple[int, str, Subject]]:
    """Yield the priority, the holder and the subject of each unknown. A move that was not seen has priority 0."""
    if isinstance(hand, KyutenhanHand) and hand.challenge_count < hand.required_challenges:
        yield 0, "", Subject(Topic.NEXT_CHALLENGE)
    for holding in hand.holdings if every_holding else get_judged_holdings(hand):
        name, seat = holding.name, seats[holding.name]
        if holding.is_hidden and not (seat.hidden or (holding.pieces[1:] == () and seat.hits)):
            yield (
                0,
                name,
                Subject(Topic.HIDDEN if (hand.initial_hand or hand).get_holding(name).pieces else Topic.UP_CARD, name),
            )
        for assignment in (seat.hidden, *seat.hits):
            if assignment and assignment.face == UNREAD:
                yield 1, name, Subject(Topic.FACE, index=assignment.piece.id)
        if holding is not hand.dealer and not holding.bet:
            yield 2, name, Subject(Topic.BET, name)
    if isinstance(hand, ToppanHand) and not hand.is_dealer_finished and not hand.dealer.is_hidden:
        for player in hand.standing_players:
            if not player.is_hidden:
                yield 0, player.name, Subject(Topic.CALL, player.name)


def _is_occluded_to_the_end(
    holding: Holding, hand: Hand, seats: dict[str, SeatExplanation], evidence: HandEvidence
) -> bool:
    """Return True if the zone of `holding` was never in view after its last hit could have been made."""
    shown = [seats[holding.name]] if seats[holding.name].hidden else seats.values()
    shows = [seat.hidden.piece.interval for seat in shown if seat.hidden and not seat.hidden.piece.is_turned_down]
    observed_times = [show.end for show in shows if not show.is_typed]
    records = [record for record in evidence.pieces if evidence.owners.get(record.zones[0]) == holding.name]
    if not observed_times or not records:
        return False
    turn_end_time, last = min(observed_times), max(records, key=lambda record: record.last_seen_time)
    return any(
        occlusion.zone == last.zones[0]
        and occlusion.start_time < turn_end_time - 1
        and (occlusion.end_time is None or occlusion.end_time > last.last_seen_time)
        for occlusion in evidence.occlusions
    )
