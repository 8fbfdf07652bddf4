"""Between the night and the evidence: the events that a decoding calls for, and the records that an edit implies."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from assistant.errors import IllegalError
from assistant.night.events import Event, Revise, Shuffle
from assistant.night.night import Night
from assistant.referee.decoder import Decoding
from assistant.referee.evidence import Fact, Retraction, Subject, Topic, TypedInput, collect_facts
from assistant.referee.outcomes import get_judged_holdings
from assistant.referee.recorder import Recorder
from assistant.rules.game import Game
from assistant.rules.hand import Hand
from assistant.rules.moves import Bet, Challenge, Hit, Move, Show, Stand
from assistant.vision.observation import UNREAD


def get_agreed_moves(decoding: Decoding) -> tuple[Move, ...]:
    """Return the best hypothesis's moves. A face on which the hypotheses disagree is left unknown, never guessed."""
    best = decoding.hypotheses[0]
    faces: dict[int, set[str]] = {}
    for hypothesis in decoding.hypotheses:
        judged_names = {holding.name for holding in get_judged_holdings(hypothesis.hand)}
        for name, seat in hypothesis.seats.items():
            for piece, _, face in filter(None, (seat.hidden, *seat.hits)):
                # The search does not list the alternatives of a seat that pays nothing.
                faces.setdefault(piece.id, set()).update([face] if name in judged_names else dict(piece.face_costs))
    hits = {name: iter(seat.hits) for name, seat in best.seats.items()}
    moves: list[Move] = []
    for move in best.hand.moves:
        assignment = next(hits[move.name], None) if isinstance(move, Hit) else best.seats[move.name].hidden
        if not isinstance(move, Hit | Show) or not assignment or len(faces[assignment.piece.id]) == 1:
            moves.append(move)
        elif isinstance(move, Hit):
            moves.append(Hit(name=move.name, piece=UNREAD))
    return tuple(moves)


def create_events(night: Night, target: Hand, moves: Sequence[Move]) -> list[Event]:
    """Return the events that give the night's open hand `moves`: the new moves alone, if appending them suffices."""
    hand = night.table.hand
    assert hand
    expected = (target if tuple(moves) == target.moves else target.replay_moves(moves)).holdings
    new_moves = Counter(moves) - Counter(hand.moves)
    events: list[Event] = list(new_moves.elements())
    with suppress(IllegalError):
        for move in new_moves.elements():
            hand = hand.play(move)
        if hand.holdings == expected:
            return events
    revision = Revise(moves=tuple(moves))
    # The pieces are legal in a full set, so if the count forbids them, a shuffle was not entered.
    return [revision] if night.is_legal(revision) else [Revise(moves=()), Shuffle(already=True), revision]


def record_edit(recorder: Recorder, hand_id: int, before: Hand, after: Hand, *, is_key_undo: bool = False) -> list[int]:
    """Record a person's change from `before` to `after` as keys, retractions and facts. Return the retractions' ids.

    With `is_key_undo`, only keys are taken back: what the camera saw as well still counts.
    """
    lost, gained = Counter(before.moves) - Counter(after.moves), Counter(after.moves) - Counter(before.moves)
    names = {move.name for move in (lost + gained) if not isinstance(move, Bet | Stand)}
    for subject, value in collect_facts(fact for fact in recorder.select(Fact) if fact.hand_id == hand_id).items():
        if names & {subject.name, value} or (
            names and subject.topic is Topic.FACE and Hit(name=min(names), piece=value) in lost
        ):
            recorder.put(Fact(recorder.create_id(), subject, None, hand_id))
    retraction_ids, facts = [], {}
    for move in lost.elements():
        keys = [
            key
            for key in recorder.select(TypedInput)
            if key.hand_id == hand_id and key.event == move and not key.is_retracted
        ]
        for key in keys[after.moves.count(move) :]:
            recorder.put(replace(key, is_retracted=True))
        if isinstance(move, Hit | Show) and not (keys and is_key_undo):
            retraction_ids.append(recorder.create_id())
            recorder.put(Retraction(retraction_ids[-1], move, recorder.advance_clock(), hand_id))
        elif isinstance(move, Challenge) and not is_key_undo and not after.get_holding(move.name).is_hidden:
            facts[Subject(Topic.CALL, move.name)] = "0"
    for move in gained.elements():
        if not (isinstance(move, Bet) and move.points == UNREAD):
            recorder.put(TypedInput(recorder.create_id(), move, recorder.advance_clock(), hand_id))
    earlier = {holding.name: holding for holding in before.holdings}
    for holding in after.holdings if after.shoe.game is Game.TOPPAN else ():
        old = earlier.get(holding.name, holding)
        if holding.called_at and holding.called_at != old.called_at:
            facts[Subject(Topic.CALL, holding.name)] = str(holding.called_at)
        if not before.moves or (holding.pieces != old.pieces and Counter(holding.pieces) == Counter(old.pieces)):
            facts |= {
                Subject(Topic.ORDER, holding.name, index): tile.name for index, tile in enumerate(holding.pieces[1:])
            }
    for subject, value in facts.items():
        recorder.put(Fact(recorder.create_id(), subject, value, hand_id))
    return retraction_ids
