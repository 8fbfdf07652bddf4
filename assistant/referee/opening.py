"""Between hands: waiting keys, the dora indicator, and the deal."""

import math

from assistant.night.events import Deal, Dora
from assistant.night.table import Step
from assistant.referee import questions
from assistant.referee.context import Context, get_zone_owners
from assistant.referee.evidence import PieceRecord, Subject, Topic
from assistant.referee.indicator import check_indicator, record_indicator
from assistant.referee.questions import Question
from assistant.referee.routing import enter_waiting_key
from assistant.referee.segmentation import Sweep, find_sweep, is_deal_seen, is_play_seen
from assistant.rules.moves import Move

LAST_HAND_FRACTION = 0.75  # of the faces on the table, for them to be left over from the last hand


def advance_opening(context: Context) -> Question | bool:
    """Take one step toward the next deal. Return True if there was one, and else any question that prevents it."""
    recorder, table = context.recorder, context.table
    for key in context.waiting_keys:
        if not isinstance(key.event, Move):
            enter_waiting_key(context, key)
            return True
    if not table.dealer or table.step is Step.PEOPLE:
        return False
    start_time, seats = context.next_start_time, context.player_seats
    pieces = [piece for piece in recorder.select(PieceRecord) if piece.first_present_time >= start_time]
    sweep = find_unclaimed_sweep(context)
    is_played = is_play_seen(
        [piece for piece in pieces if not sweep or piece.first_present_time < sweep.end_time], seats
    )
    if _is_last_hand(context, pieces) or (sweep and not is_played):
        context.skip_pieces(sweep.end_time if sweep else recorder.time + 1e-3)
        return True
    has_antes = bool(table.antes) and all(name in table.antes for name in table.players)
    is_dealt = has_antes and (
        is_played or is_deal_seen(pieces, seats, start_time) or bool(context.waiting_keys) or context.is_deal_implied
    )
    indicator = check_indicator(
        context.night,
        recorder,
        context.config,
        min(start_time, recorder.time),
        sweep.end_time if sweep else math.inf,
        is_dealt=is_dealt,
    )
    if isinstance(indicator, Dora):
        enter_indicator(context, indicator)
        return True
    if is_dealt and sweep and not context.get_fact(Subject(Topic.LATE_ANTES), None):
        return questions.LATE_ANTES
    if is_dealt and table.step is Step.ANTE:
        context.enter_events(Deal(), source="camera")
        assert context.table.hand
        context.start_hand(context.table.hand, start_time)
        for key in context.waiting_keys:
            enter_waiting_key(context, key)
        return True
    deal_time = min((piece.first_present_time for piece in pieces if piece.is_back), default=-math.inf)
    if (
        not context.is_deal_implied
        and recorder.time - max(deal_time, context.ante_time) < context.config.question_delay_seconds
    ):
        return False
    if is_dealt and table.step is Step.SHUFFLE:
        return questions.SHUFFLE
    return questions.ANTES if is_played and not has_antes and table.step is Step.ANTE else indicator or False


def enter_indicator(context: Context, event: Dora) -> None:
    context.enter_events(event, source="camera")
    record_indicator(context.recorder, event.piece, is_typed=False)


def find_unclaimed_sweep(context: Context) -> Sweep | None:
    """Return the sweep of pieces that came after the last hand, and that no deal in the night accounts for."""
    table, start_time = context.table, context.next_start_time
    if not table.dealer or start_time == math.inf:
        return None
    owners = get_zone_owners({person.name: person.seat or 0 for person in table.seated_people}, table.dealer)
    sweep = find_sweep(context.recorder.select(PieceRecord), owners, table.dealer, start_time)
    return sweep if sweep and sweep.end_time < math.inf else None


def _is_last_hand(context: Context, pieces: list[PieceRecord]) -> bool:
    """Return True if `pieces` are those of the last hand, as when the camera starts before the table is cleared."""
    last_hand = context.table.last_hand
    faces = [piece.face for piece in pieces if not (piece.is_back or piece.is_masked or piece.zones[0] == "dora")]
    if len(faces) < 2 or context.last_hand_start or not (last_hand and last_hand.record):
        return False
    old_faces = {piece.name for piece in last_hand.record.pieces}
    return sum(face in old_faces for face in faces) >= LAST_HAND_FRACTION * len(faces)
