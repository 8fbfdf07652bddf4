"""Which faces are public. Every face is recorded masked, because its owner may only be peeking at it.

A masked face reaches no record, question or entry. Its position and times alone decide when it is revealed.
"""

from collections.abc import Sequence

from assistant.referee.config import DecoderConfig, RefereeConfig
from assistant.referee.decoder import Decoding
from assistant.referee.evidence import PieceRecord
from assistant.rules.game import Game
from assistant.rules.moves import Bet, Fold
from assistant.rules.notation import parse_piece
from assistant.rules.toppan.hand import ToppanHand
from assistant.rules.toppan.value import evaluate_tiles

MAX_RETURN_SECONDS = 10


def is_public_by_position(
    record: PieceRecord, face: str, pieces: Sequence[PieceRecord], game: Game, config: RefereeConfig
) -> bool:
    """Return True if `record` cannot be a hidden piece, or is a card that has lain flat for the dwell time."""
    zone = record.zones[0]
    if zone == "dora" or (
        game is Game.KYUTENHAN and (zone == "dealer" or record.seen_seconds >= config.reveal_dwell_seconds)
    ):
        return True
    if game is Game.KYUTENHAN and any(
        piece.face == face and piece.end_time > record.last_absent_time for piece in pieces
    ):
        return True  # a deck has one of each card
    if any(
        piece.face == face
        and piece.last_seen_time
        < record.first_present_time
        < piece.end_time + (MAX_RETURN_SECONDS if piece.zones[0] == zone else config.decoder.transit_seconds)
        for piece in pieces
    ):
        return True  # a public piece that was slid, picked up or swept here
    start_time = record.last_absent_time - config.decoder.transit_seconds
    backs = [back for back in pieces if back.is_back and back.zones[0] == zone and back.end_time > start_time]
    return bool(backs) and all(back.last_seen_time >= record.first_present_time for back in backs)


def is_expected_by_rules(record: PieceRecord, face: str, decoding: Decoding, config: DecoderConfig) -> bool:
    """Return True if the best hypothesis takes `record` for a hit, or for a hidden piece that has to be shown.

    Until the hand is over, the keys must also say that the turn for it had come when it arrived.
    """
    hand, is_over = decoding.hypotheses[0].hand, decoding.evidence.is_over
    keys = (key for key in decoding.evidence.keys if key.time < record.first_present_time + config.key_slack_seconds)
    staked_names = {key.event.name for key in keys if isinstance(key.event, Bet | Fold)}
    is_dealer_turn = is_over or len(staked_names) == len(hand.players)
    for name, seat in decoding.hypotheses[0].seats.items():
        if any(hit.piece.id == record.id for hit in seat.hits):
            is_card_hit = not isinstance(hand, ToppanHand) and not decoding.pieces[record.id].is_hidden_candidate
            return is_card_hit or is_dealer_turn or name in staked_names
        if not seat.hidden or seat.hidden.piece.id != record.id:
            continue
        holding = hand.get_holding(name)
        if not isinstance(hand, ToppanHand):
            return bool(holding.called_at) and is_dealer_turn
        if is_over:  # every tile is shown by the end of a hand
            return bool(holding.called_at or holding.is_folded) or not seat.hidden.piece.is_turned_down
        if holding.is_folded:
            return any(key.event == Fold(name=name) for key in decoding.evidence.keys)
        value = evaluate_tiles([parse_piece(Game.TOPPAN, face), *holding.pieces[1:]], hand.indicator)
        is_declared = bool(holding.bet and (value.is_bust or value.special))
        return is_declared or (is_dealer_turn and bool(holding.called_at or holding is hand.dealer))
    return False
