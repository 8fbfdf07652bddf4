"""Typed pieces, undos and answers, merged into the observed pieces.

A key and an observation are two measurements of one piece, or of two pieces. Their order of arrival is irrelevant.
"""

import math

from assistant.referee.config import DecoderConfig
from assistant.referee.evidence import HandEvidence, Subject, Topic, TypedInput
from assistant.referee.pieces import Piece, Role
from assistant.referee.timing import Interval
from assistant.rules.game import Game
from assistant.rules.hand import Hand
from assistant.rules.moves import Hit, Show
from assistant.rules.notation import parse_piece
from assistant.vision.observation import UNREAD


def merge_keys(observed: list[Piece], dealt: Hand, evidence: HandEvidence, config: DecoderConfig) -> list[Piece]:
    """Return `observed`, with its costs updated, followed by the pieces that were only typed."""
    game, pieces = dealt.shoe.game, list(observed)
    retracted = _apply_retractions(observed, evidence, game, config)
    keys = [(key, key.event) for key in evidence.keys if isinstance(key.event, Hit | Show)]
    unmatched, remaining_keys = list(observed), []
    for key, move in keys:
        same_face = [
            piece
            for piece in unmatched
            if _is_same_face(piece.face, move.piece, game)
            and not (piece.is_turned_down and key.time > piece.last_seen_time + config.max_key_delay_seconds)
        ]
        if piece := _find_nearest(key, move, same_face, retracted):
            _match_key(piece, move, retracted, config)
            unmatched.remove(piece)
        else:
            remaining_keys.append((key, move))
    for key, move in remaining_keys:
        is_repeat = not key.is_distinct and any(other.id < key.id and other.event == move for other, _ in keys)
        # An unread piece is the typed one only if no other came to that seat between the two.
        arrivals = [
            piece.interval.end for piece in observed if piece.owners[0] == move.name and piece.interval.end < key.time
        ]
        unread = [
            piece
            for piece in unmatched
            if (piece.records[-1].alternatives or piece.face == UNREAD)
            and piece.count_cost <= piece.void_cost
            and (
                piece.is_hidden_candidate if isinstance(move, Show) else piece.interval.end >= max(arrivals, default=0)
            )
        ]
        replaceable = [
            piece for piece in unmatched if piece in unread or (move.name in piece.owners and piece in retracted)
        ]
        if not is_repeat and (piece := _find_nearest(key, move, replaceable, [])):
            _match_key(piece, move, retracted, config)
            unmatched.remove(piece)
        else:
            pieces.append(_create_typed_piece(key, move, is_repeat, unmatched, game, config))
    pieces += _create_missed_up_card(pieces, dealt, evidence, config)
    for piece in pieces:
        _apply_facts(piece, evidence.facts)
    _add_conflict_costs(pieces, dealt, evidence, config)
    return pieces


def _is_same_face(first: str, second: str, game: Game) -> bool:
    """A card that was typed or read as a bare rank equals every card of that rank."""
    ranks = [face.rstrip("SHDC") for face in (first, second)]
    return first == second or (game is Game.KYUTENHAN and ranks[0] == ranks[1] and ranks[0] in (first, second))


def _get_role(move: Hit | Show) -> Role:
    return Role.HIT if isinstance(move, Hit) else Role.HIDDEN


def _apply_retractions(pieces: list[Piece], evidence: HandEvidence, game: Game, config: DecoderConfig) -> list[Piece]:
    """An undone piece is left out. If it still lies there and would change the outcome, that raises a question."""
    retracted: list[Piece] = []
    for retraction in evidence.retractions:
        if not isinstance(move := retraction.move, Hit | Show):
            continue
        for piece in reversed(pieces):
            is_same = move.name in piece.owner_costs and piece.interval.end <= retraction.time
            is_same &= (move.piece == UNREAD and len(piece.face_costs) > 1) or _is_same_face(
                piece.face, move.piece, game
            )
            if is_same and piece not in retracted and piece.count_cost < config.withdrawn_count:
                piece.count_cost, piece.void_cost = config.ambiguous, 0
                retracted.append(piece)
                break
    return retracted


def _find_nearest(key: TypedInput, move: Hit | Show, pieces: list[Piece], retracted: list[Piece]) -> Piece | None:
    """Return the piece that `key` most plausibly names: by role, then by presence, then by time."""
    eligible = [
        piece
        for piece in pieces
        if piece in retracted
        or (move.name in piece.owner_costs and not (key.is_distinct and piece.interval.end < key.time))
    ]

    def rank_piece(piece: Piece) -> tuple[bool, bool, float]:
        is_other_role = piece.is_hidden_candidate != isinstance(move, Show)
        is_withdrawn = piece.count_cost > piece.void_cost and piece not in retracted
        return is_other_role, is_withdrawn, abs(piece.interval.end - key.time)

    nearest = min(eligible, key=rank_piece, default=None)
    if nearest and nearest not in retracted and isinstance(move, Hit):
        # A hit that was typed is not the hidden piece that was turned up later, even if they have one face.
        costs = nearest.role_costs[move.name]
        return nearest if costs.get(Role.HIT, math.inf) <= costs.get(Role.HIDDEN, math.inf) + 1 else None
    return nearest


def _match_key(piece: Piece, move: Hit | Show, retracted: list[Piece], config: DecoderConfig) -> None:
    is_withdrawn = piece.count_cost >= config.withdrawn_count and piece not in retracted
    piece.count_cost, piece.void_cost = (config.ambiguous, 0) if is_withdrawn else (0, 2 * config.confident_void)
    if not (move.piece == piece.face.rstrip("SHDC") and len(piece.face_costs) == 1):
        piece.face_costs = {move.piece: 0}
    piece.owners, piece.owner_costs = [move.name], {move.name: 0}
    piece.role_costs = {move.name: {_get_role(move): 0}}


def _create_typed_piece(
    key: TypedInput, move: Hit | Show, is_repeat: bool, unmatched: list[Piece], game: Game, config: DecoderConfig
) -> Piece:
    piece = Piece(key.id, [move.name], [], Interval(key.time, key.time, is_typed=True), {move.piece: 0}, {move.name: 0})
    piece.role_costs = {move.name: {_get_role(move): 0}}
    piece.count_cost, piece.void_cost = (config.mistyped_key, 0) if is_repeat else (0, config.mistyped_key)
    counted = [other for other in unmatched if other.count_cost <= other.void_cost and not other.is_hidden_candidate]
    earlier = [other for other in counted if other.owners[0] == move.name and other.interval.end < key.time]
    for other in counted if isinstance(move, Hit) and not (key.is_distinct or is_repeat) else ():
        delay_seconds = key.time - other.interval.end
        if other.owners[0] != move.name:
            if _is_same_face(other.face, move.piece, game) and abs(delay_seconds) < config.max_key_delay_seconds:
                piece.void_cost = config.ambiguous  # typed for the wrong seat
        elif (
            -config.key_slack_seconds
            < delay_seconds
            < (2 * config.max_key_delay_seconds if other in earlier[-1:] else config.transit_seconds)
        ):
            # Either the key or the read may be wrong about one piece.
            piece.void_cost, other.void_cost = config.unconfident_void, min(other.void_cost, config.unconfident_void)
    return piece


def _create_missed_up_card(
    pieces: list[Piece], dealt: Hand, evidence: HandEvidence, config: DecoderConfig
) -> list[Piece]:
    """If a Kyūtenhan dealer's first card came after a hit or a bet, it may be a draw that followed an unseen card."""
    dealer, counted = dealt.dealer.name, [piece for piece in pieces if piece.count_cost <= piece.void_cost]
    first_time = min((piece.interval.start for piece in counted if piece.owners[0] == dealer), default=math.inf)
    play_times = [piece.interval.end for piece in counted if piece.records and piece.owners[0] != dealer]
    play_times += [key.time + config.key_slack_seconds for key in evidence.keys if key.event.kind == "bet"]
    is_typed = any(not piece.records and piece.owners[0] == dealer for piece in counted)
    if dealt.dealer.pieces or is_typed or not min(play_times, default=math.inf) < first_time < math.inf:
        return []
    interval = Interval(min(play_times) - 2, min(play_times) - 1)
    return [Piece(0, [dealer], [], interval, {UNREAD: 0}, {dealer: 0}, {dealer: {Role.HIT: 0}}, config.ambiguous, 0)]


def _apply_facts(piece: Piece, facts: dict[Subject, str]) -> None:
    if face := facts.get(Subject(Topic.FACE, index=piece.id)):
        piece.face_costs, piece.count_cost, piece.void_cost = {face: 0}, 0, math.inf
    owner = facts.get(Subject(Topic.OWNER, index=piece.id))
    if owner == "":
        piece.owner_costs, piece.role_costs, piece.void_cost = {piece.owners[0]: 0}, {piece.owners[0]: {}}, 0
    elif owner in piece.owner_costs:
        piece.owner_costs, piece.count_cost, piece.void_cost = {owner: 0}, 0, math.inf


def _add_conflict_costs(pieces: list[Piece], dealt: Hand, evidence: HandEvidence, config: DecoderConfig) -> None:
    """A face with more copies than the shoe has left was misread, or follows a shuffle that was not entered."""
    counted = [piece for piece in pieces if piece.count_cost <= piece.void_cost]
    faces = [piece.face for piece in counted if piece.void_cost > config.ambiguous]
    for piece in counted:
        is_vouched = not piece.records or Subject(Topic.FACE, index=piece.id) in evidence.facts
        for face in () if is_vouched else set(piece.face_costs) - {UNREAD}:
            if dealt.shoe.count_unseen_copies(parse_piece(dealt.shoe.game, face)) < max(1, faces.count(face)):
                piece.face_costs[face] += config.shoe_conflict
                piece.face_costs.setdefault(UNREAD, config.confident_misread)
