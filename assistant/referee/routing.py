"""Which hand a key belongs to. A key may come early, twice, or after the next hand has begun."""

from dataclasses import replace

from assistant.errors import IllegalError
from assistant.night import events as e
from assistant.night.night import Source
from assistant.referee.context import CONFIRMATION, Context
from assistant.referee.entries import record_edit
from assistant.referee.evidence import Fact, HandStart, PieceRecord, Subject, Topic, TypedInput
from assistant.referee.indicator import record_indicator
from assistant.referee.questions import Question, QuestionKind
from assistant.referee.segmentation import is_deal_seen
from assistant.rules.hand import Hand
from assistant.rules.moves import Bet, Challenge, Fold, Hit, Move

# These concern the open hand or an earlier one, and so never wait for a hand to end.
IMMEDIATE_EVENTS = (
    e.Shuffle
    | e.Seen
    | e.Dora
    | e.Restake
    | e.Revise
    | e.Misdeal
    | e.Void
    | e.Correct
    | e.Deal
    | e.Settle
    | e.Overrule
    | e.ShowdownMove
    | e.LedgerEvent
)


def route_move(context: Context, move: Move, source: Source) -> None:
    """Add `move` to the current hand's evidence, or keep it for the next hand."""
    recorder, table, hand = context.recorder, context.table, context.hand
    waiting_kinds = {key.event.kind for key in context.waiting_keys}
    pieces, start_time = recorder.select(PieceRecord), context.next_start_time
    is_next_dealt = is_deal_seen(pieces, context.player_seats, start_time) or any(
        piece.zones[0] == "dealer" and piece.first_present_time >= start_time for piece in pieces
    )
    has_next_antes = "ante" in waiting_kinds or bool(table.antes and not table.hand)
    if not hand or move.name not in hand.seats:
        is_current = False
    elif isinstance(move, Bet | Fold):
        is_lacking = not any(
            isinstance(key.event, Bet | Fold) and key.event.name == move.name for key in context.select_keys(hand)
        )
        is_repeat = any(key.event == move for key in context.select_keys(hand))
        # An open hand waits for its amounts, however much of the next hand has been played.
        is_current = (is_lacking and bool(table.hand)) or (
            bool(table.hand or is_lacking or is_repeat) and not (is_next_dealt or has_next_antes)
        )
    else:
        is_current = not waiting_kinds & {"bet", "fold"} and not (
            isinstance(move, Hit) and (is_next_dealt or (has_next_antes and not table.hand))
        )
    key = TypedInput(recorder.create_id(), move, recorder.time, None, not recorder.is_available, source=source)
    if hand and is_current and context.is_manual:
        context.enter_events(move, source=source)
    elif hand and is_current:
        add_move(context, hand, key)
    elif (is_next_dealt or has_next_antes) and (hand or not table.hand):
        recorder.put(key)
    else:
        context.enter_events(move, source=source)


def add_move(context: Context, hand: HandStart, key: TypedInput) -> None:
    """Without the camera, a move must be legal now. With it, the moves that precede it may not have been seen yet."""
    move, played = key.event, context.get_played_hand()
    assert isinstance(move, Move)
    is_strict = not context.recorder.is_available and not isinstance(move, Bet | Fold)
    if is_strict or (isinstance(move, Bet | Fold | Challenge) and move.name == hand.dealer):
        played.play(move)
    put_if_legal(context, hand, replace(key, hand_id=hand.id))
    if isinstance(move, Challenge) and context.get_fact(Subject(Topic.CALL, move.name), hand) == "0":
        context.put_fact(Subject(Topic.CALL, move.name), None, hand)
    if isinstance(move, Hit) and move in played.moves:
        hypotheses = context.decode(hand, is_over=False).hypotheses
        if hypotheses and hypotheses[0].hand.moves.count(move) <= played.moves.count(move):
            context.notices.append(move)


def put_if_legal(context: Context, hand: HandStart, record: TypedInput | Fact) -> None:
    """Raise `IllegalError`, and keep nothing, if no explanation of `hand` can include `record`."""
    was_explained = context.decode(hand, is_over=False).hypotheses
    context.recorder.put(record)
    if was_explained and not (decoding := context.decode(hand, is_over=False)).hypotheses:
        context.recorder.discard(record.id)
        raise decoding.error or IllegalError("no legal hand fits that")


def route_entry(context: Context, events: tuple[e.Event, ...], source: Source, question: Question | None) -> None:
    """Enter `events`, or keep them until the current hand is paid."""
    recorder, table, hand = context.recorder, context.table, context.hand
    match events:
        case [e.Deal()] if table.hand:  # the camera was first
            return
        case [e.Dora(piece=face, instead=False)] if face == table.indicator:
            return
        case [e.Settle()] if hand and context.get_fact(CONFIRMATION, hand) not in ("final", "manual"):
            # It vouches for what the camera missed. It does not override a question about a payment.
            context.put_fact(CONFIRMATION, "given", hand)
            context.is_concluded = True
            return
    if hand and _is_just_dealt(context, hand) and all(isinstance(event, e.Ante) for event in events):
        antes = (event for event in events if isinstance(event, e.Ante) and table.antes.get(event.name) != event.points)
        events = tuple(e.Restake(name=ante.name, points=ante.points) for ante in antes)
    is_blocked = hand and (
        table.hand or question or any(not isinstance(key.event, Move) for key in context.waiting_keys)
    )
    if is_blocked and not any(isinstance(event, IMMEDIATE_EVENTS) for event in events):
        for event in events:
            assert not isinstance(event, e.Restore)
            recorder.put(TypedInput(recorder.create_id(), event, recorder.time, source=source))
    elif events:
        context.enter_events(*events, source=source)
        record_entry(context, hand, table.hand, events)
        if hand and question and question.kind is QuestionKind.CONFIRMATION and isinstance(events[-1], e.Revise):
            context.put_fact(CONFIRMATION, "manual", hand)


def _is_just_dealt(context: Context, hand: HandStart) -> bool:
    """Return True if an ante would repeat or correct one of `hand`, and not open the next hand."""
    is_recent = context.recorder.time - hand.deal_time < context.config.restake_seconds
    has_stakes = any(isinstance(key.event, Bet | Fold) for key in context.select_keys(hand))
    played = context.table.hand
    return bool(
        played and not played.result and is_recent and not (has_stakes or context.waiting_keys or context.sweep)
    )


def record_entry(context: Context, hand: HandStart | None, before: Hand | None, events: tuple[e.Event, ...]) -> None:
    """Record what `events`, which a person has just put in the night, say about the evidence of `hand`."""
    recorder, after = context.recorder, context.table.hand
    for event in events:
        if isinstance(event, e.Dora):
            record_indicator(recorder, event.piece, is_typed=True)
        elif isinstance(event, e.Misdeal | e.Void):
            end_time = min(context.end_time, recorder.time) if before else recorder.time
            if hand and before:
                recorder.put(replace(hand, end_time=end_time))
            else:
                for key in context.waiting_keys:
                    recorder.put(replace(key, is_retracted=True))
                context.skip_pieces(end_time)
        elif hand and (
            (before and not after)
            or (isinstance(event, e.Correct) and event.number == hand.number)
            or isinstance(event, e.Rename | e.AcceptCount | e.End)  # a revision would use old names, or count twice
        ):
            context.put_fact(CONFIRMATION, "final", hand)
    if hand and before and after:
        record_edit(recorder, hand.id, before, after)
        if context.get_seats(after) != hand.seats:
            recorder.put(replace(hand, seats=context.get_seats(after)))


def enter_waiting_key(context: Context, key: TypedInput) -> None:
    """A key that has become illegal is dropped, with a notice."""
    try:
        if isinstance(key.event, Move) and (hand := context.hand):
            add_move(context, hand, replace(key, id=context.recorder.create_id()))
        else:
            context.enter_events(key.event, source=key.source)
            if isinstance(key.event, e.Rename | e.AcceptCount | e.End):
                record_entry(context, context.hand, None, (key.event,))
    except IllegalError as error:
        context.notices.append(error)
    context.recorder.put(replace(key, is_retracted=True))
