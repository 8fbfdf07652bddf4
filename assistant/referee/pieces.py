"""From records to physical pieces, each with the cost of every role that it could have had.

A piece has one record for each position at which it rested. Its costs depend only on the evidence, never on the roles
of other pieces; `decoder` combines them.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from statistics import median_low
from typing import NamedTuple

from assistant.referee.config import DecoderConfig
from assistant.referee.evidence import HandEvidence, PieceRecord, Subject, Topic
from assistant.referee.timing import Interval, compute_order_cost
from assistant.rules.game import Game
from assistant.rules.hand import Hand
from assistant.rules.moves import Bet, Fold
from assistant.vision.observation import UNREAD


class Role(Enum):
    HIT = auto()
    HIDDEN = auto()
    VOID = auto()  # in nobody's hand


class Candidate(NamedTuple):
    """A piece that may be in `owner`'s hand. `row_offset` is its position relative to that hand's back."""

    id: int
    owner: str
    owner_cost: float
    role_costs: tuple[tuple[Role, float], ...]
    face_costs: tuple[tuple[str, float], ...]
    interval: Interval
    row_offset: complex | None = None
    is_turned_down: bool = False


@dataclass(eq=False)
class Piece:
    """A face-up piece at the seat of `owners[0]`. The costs are filled in by `build_pieces` and by `keys`."""

    id: int
    owners: list[str]
    records: list[PieceRecord]  # empty if it was only typed
    interval: Interval
    face_costs: dict[str, float] = field(default_factory=dict)
    owner_costs: dict[str, float] = field(default_factory=dict)
    role_costs: dict[str, dict[Role, float]] = field(default_factory=dict)  # by owner; hit and hidden
    count_cost: float = 0
    void_cost: float = 0
    row_offset: complex | None = None
    is_turned_down: bool = False

    @property
    def face(self) -> str:
        return min(self.face_costs, key=self.face_costs.__getitem__)

    @property
    def last_seen_time(self) -> float:
        return self.records[-1].last_seen_time

    @property
    def is_hidden_candidate(self) -> bool:
        costs = self.role_costs[self.owners[0]]
        return costs.get(Role.HIDDEN, math.inf) <= costs.get(Role.HIT, math.inf)

    def generate_candidates(self) -> Iterator[Candidate]:
        for owner, owner_cost in self.owner_costs.items():
            roles = [(role, cost + self.count_cost) for role, cost in self.role_costs[owner].items()]
            if self.void_cost < math.inf and owner_cost == min(self.owner_costs.values()):
                roles.append((Role.VOID, self.void_cost))
            row_offset = self.row_offset if owner == self.owners[0] else None
            faces = tuple(self.face_costs.items())
            yield Candidate(
                self.id, owner, owner_cost, tuple(roles), faces, self.interval, row_offset, self.is_turned_down
            )


class Backs:
    """The face-down pieces of one hand, by owner. They tell a hit from a hidden piece that was turned up."""

    def __init__(self, evidence: HandEvidence) -> None:
        self.by_owner: dict[str, list[PieceRecord]] = defaultdict(list)
        for record in sorted(evidence.pieces, key=lambda record: record.first_present_time):
            if record.is_back and record.zones[0] in evidence.owners:
                self.by_owner[evidence.owners[record.zones[0]]].append(record)
        arrivals = sorted(backs[0].last_absent_time for backs in self.by_owner.values())
        self.first_time = min(arrivals, default=-math.inf)
        self.deal_time = max(evidence.start_time, median_low(arrivals) if arrivals else -math.inf)
        faces = [record for record in evidence.pieces if not record.is_back and record.zones[0] in evidence.owners]
        face_times = (face.last_absent_time for face in faces if face.first_present_time > self.deal_time)
        self._play_time = min(face_times, default=math.inf)

    def is_one_missing(self, owner: str, face: PieceRecord) -> bool:
        """Return True if `owner` had fewer backs than at the start of play for as long as `face` was seen."""
        backs = self.by_owner.get(owner, ())
        start, end = face.first_present_time, face.last_seen_time
        times = [start, *(back.first_present_time for back in backs if start < back.first_present_time <= end)]
        # A second back that stays throughout is a stray one.
        initial_count = sum(back.first_present_time <= self._play_time <= back.last_seen_time for back in backs)
        counts = (sum(back.first_present_time <= time <= back.last_seen_time for back in backs) for time in times)
        return max(counts) < max(1, initial_count)

    def get_vanished(self, owner: str, face: PieceRecord) -> PieceRecord | None:
        """Return the back of `owner` that was seen most recently among those that `face` outlasted."""
        earlier = (back for back in self.by_owner.get(owner, ()) if back.last_seen_time < face.first_present_time)
        return max(earlier, key=lambda back: back.last_seen_time, default=None)

    def is_turned_down(self, owner: str, face: PieceRecord, max_seconds: float) -> bool:
        return self.is_one_missing(owner, face) and any(
            face.last_seen_time < back.first_present_time and back.last_absent_time < face.end_time + max_seconds
            for back in self.by_owner.get(owner, ())
        )


def build_pieces(dealt: Hand, evidence: HandEvidence, backs: Backs, config: DecoderConfig) -> list[Piece]:
    """Return the face-up pieces that were observed at the seats of `dealt`, in order of arrival."""
    pieces = _link_records(evidence, backs, config)
    for piece in pieces:
        piece.face_costs = _compute_face_costs(piece.records, dealt.shoe.game)
        _assign_role_costs(piece, dealt, evidence, backs, config)
    # A Kyūtenhan dealer may deal the up card first.
    up_card_time = max(evidence.start_time, backs.first_time - config.transit_seconds)
    in_play = [
        piece
        for piece in pieces
        if piece.interval.end > (backs.deal_time if dealt.get_holding(piece.owners[0]).pieces else up_card_time)
    ]
    swept = [piece for piece in in_play if _is_swept_from_other_seat(piece, in_play, backs, config)]
    in_play = [piece for piece in in_play if piece not in swept]
    for piece in pieces:
        costs = (_compute_presence_costs(piece, owner, in_play, dealt, backs, config) for owner in piece.owners)
        piece.count_cost, piece.void_cost = min(costs)
    for piece in swept:
        is_play_continued = any(other.interval.start > piece.interval.end for other in in_play)
        piece.count_cost = config.ambiguous if is_play_continued else config.withdrawn_count
    for piece in in_play:
        _relate_to_other_seats(piece, in_play, dealt, backs, config)
    return pieces


def find_unobserved_shows(pieces: list[Piece], backs: Backs) -> dict[str, Interval]:
    """For each owner with no face where a back was: the interval in which it could have been turned up unseen."""
    shown = {
        piece.owners[0]
        for piece in pieces
        if piece.is_hidden_candidate and piece.count_cost <= piece.void_cost and not piece.is_turned_down
    }
    last_backs = {
        owner: max(records, key=lambda back: back.last_seen_time) for owner, records in backs.by_owner.items()
    }
    return {
        owner: Interval(back.last_seen_time, back.end_time) for owner, back in last_backs.items() if owner not in shown
    }


def _link_records(evidence: HandEvidence, backs: Backs, config: DecoderConfig) -> list[Piece]:
    """Merge records of one face at one seat that were never seen together: the piece was slid or picked up."""
    pieces: list[Piece] = []
    for record in sorted(evidence.pieces, key=lambda record: record.first_present_time):
        owners = list(dict.fromkeys(evidence.owners[zone] for zone in record.zones if zone in evidence.owners))
        if record.is_back or not owners:
            continue
        if face := evidence.facts.get(Subject(Topic.FACE, index=record.id)):
            record = replace(record, face=face, alternatives=(), is_masked=False)
        earlier = [
            piece
            for piece in pieces
            if piece.last_seen_time < record.first_present_time
            and piece.owners[0] in owners
            and _may_be_same(piece.records[-1], record, config)
            and not backs.is_turned_down(piece.owners[0], piece.records[-1], config.transit_seconds)
            and (piece.interval.end > backs.deal_time or record.last_absent_time < piece.records[-1].end_time)
        ]
        if earlier:
            piece = min(earlier, key=lambda piece: abs(piece.records[-1].position - record.position))
            piece.records.append(record)
            piece.owners = [piece.owners[0], *(owner for owner in owners if owner in piece.owners[1:])]
        else:
            pieces.append(
                Piece(record.id, owners, [record], Interval(record.last_absent_time, record.first_present_time))
            )
    return pieces


def _may_be_same(earlier: PieceRecord, later: PieceRecord, config: DecoderConfig) -> bool:
    if earlier.face == later.face != UNREAD:
        return True
    is_unread = any(record.alternatives and not record.is_masked for record in (earlier, later))
    is_in_place = abs(earlier.position - later.position) < config.overlap_distance
    return is_unread and is_in_place and later.last_absent_time <= earlier.end_time


def _compute_face_costs(records: list[PieceRecord], game: Game) -> dict[str, float]:
    """Use the latest confident read, or else the latest read. Cards of one rank are merged: no suit pays."""
    known = [record for record in records if not record.is_masked] or records
    record = next((record for record in reversed(known) if not record.alternatives), known[-1])
    groups: dict[str, list[tuple[str, float]]] = defaultdict(list)
    for face, probability in record.alternatives:
        groups[face.rstrip("SHDC") if game is Game.KYUTENHAN else face].append((face, probability))
    costs = {
        faces[0][0] if len(faces) == 1 else rank: -math.log(sum(probability for _, probability in faces))
        for rank, faces in groups.items()
    }
    return {face: cost - min(costs.values()) for face, cost in costs.items()} or {record.face: 0}


def _compute_role_costs(
    piece: Piece, owner: str, stake_time: float, backs: Backs, config: DecoderConfig
) -> dict[Role, float]:
    """Return the cost of `piece` being a hit of `owner`, and of its being the hidden piece.

    `stake_time` is when a key showed that the turn of `owner` had passed.
    """
    first = piece.records[0]
    vanished = backs.get_vanished(owner, first)
    is_on_position = vanished and abs(vanished.position - first.position) < config.overlap_distance
    if not all(backs.is_one_missing(owner, record) for record in piece.records):
        return {Role.HIT: 0, Role.HIDDEN: config.ambiguous if is_on_position else config.hidden_beside_back}
    if not vanished:
        return {Role.HIDDEN: 0, Role.HIT: 0}
    if is_on_position:
        piece.interval = Interval(max(piece.interval.start, vanished.last_seen_time), piece.interval.end)
        return {Role.HIDDEN: 0, Role.HIT: config.hit_on_back_position}
    if first.last_absent_time > stake_time + config.key_slack_seconds:
        return {Role.HIDDEN: config.hidden_away_from_back, Role.HIT: config.out_of_turn}
    # If the back left much earlier, its owner is holding it, and that says nothing about this piece.
    is_simultaneous = abs(first.last_absent_time - vanished.last_seen_time) < config.transit_seconds
    return {Role.HIDDEN: config.hidden_away_from_back, Role.HIT: config.hit_without_back * is_simultaneous}


def _get_stake_time(owner: str, dealt: Hand, evidence: HandEvidence) -> float:
    """Return the time of the first key that follows the turn of `owner`: any bet, or in Toppan a later player's."""
    names = [player.name for player in dealt.players_in_turn_order]
    if dealt.shoe.game is Game.TOPPAN:
        names = names[names.index(owner) + 1 :] if owner in names else []
    return min(
        (key.time for key in evidence.keys if isinstance(key.event, Bet | Fold) and key.event.name in names),
        default=math.inf,
    )


def _assign_role_costs(piece: Piece, dealt: Hand, evidence: HandEvidence, backs: Backs, config: DecoderConfig) -> None:
    first = piece.records[0]
    for index, owner in enumerate(piece.owners):
        piece.owner_costs[owner], piece.role_costs[owner] = index * config.other_zone, {Role.HIT: 0}
        if dealt.get_holding(owner).is_hidden:
            piece.role_costs[owner] = _compute_role_costs(
                piece, owner, _get_stake_time(owner, dealt, evidence), backs, config
            )
    owner = piece.owners[0]
    piece.is_turned_down = Role.HIDDEN in piece.role_costs[owner] and backs.is_turned_down(
        owner, piece.records[-1], config.transit_seconds
    )
    for back in backs.by_owner.get(owner, ()):
        if back.last_absent_time <= first.first_present_time <= back.last_seen_time:
            piece.row_offset = first.position - back.position
            # If the back arrived with it, the row was slid, and it may have lain elsewhere since the back was seen.
            if back.first_present_time > first.last_absent_time and (previous := backs.get_vanished(owner, first)):
                start_time = max(previous.last_seen_time, piece.interval.start - config.transit_seconds)
                piece.interval = Interval(min(piece.interval.start, start_time), piece.interval.end)


def _is_on_back_position(piece: Piece, config: DecoderConfig) -> bool:
    return piece.role_costs[piece.owners[0]][Role.HIT] >= config.hit_on_back_position


def _is_swept_from_other_seat(piece: Piece, pieces: list[Piece], backs: Backs, config: DecoderConfig) -> bool:
    """Return True if `piece` arrived as an equal piece left another seat, together with the rest of that seat."""
    first = piece.records[0]
    for source in () if _is_on_back_position(piece, config) else pieces:
        end_time = source.records[-1].end_time
        is_sequel = (
            source.last_seen_time < first.first_present_time
            and first.last_absent_time < end_time + config.transit_seconds / 2
        )
        if is_sequel and source.owners[0] != piece.owners[0] and source.face == piece.face != UNREAD:
            seat: list[Piece | PieceRecord] = [
                *(other for other in pieces if other.owners[0] == source.owners[0]),
                *backs.by_owner.get(source.owners[0], ()),
            ]
            if all(
                other.last_seen_time < end_time + config.withdrawal_seconds
                for other in seat
                if _get_arrival_time(other) < end_time
            ):
                return True
    return False


def _compute_presence_costs(
    piece: Piece, owner: str, in_play: list[Piece], dealt: Hand, backs: Backs, config: DecoderConfig
) -> tuple[float, float]:
    """Return the cost of counting `piece` in the hand of `owner`, and the cost of leaving it out."""
    last = piece.records[-1]
    if piece not in in_play:
        play_time = min((other.interval.end for other in in_play), default=backs.deal_time)
        is_up_card = not dealt.get_holding(owner).pieces and last.last_seen_time > play_time
        return (config.brief_count + 1 if is_up_card else config.withdrawn_count + 1), 0
    if piece.is_turned_down:
        return 0, config.late_key
    seat = [other for other in in_play if other.owners[0] == owner and other is not piece]
    later = [other for other in in_play if other.interval.end > last.last_seen_time]
    void_cost = config.unconfident_void if UNREAD in dict(last.alternatives) else config.confident_void
    if last.alternatives and last.removed_time is not None and last.seen_seconds < config.stable_seconds:
        return config.brief_count, 0
    for other in seat:
        is_overlapping = abs(other.records[0].position - last.position) < config.overlap_distance
        if is_overlapping and other in later and other.records[0].last_absent_time < last.end_time:
            if dealt.shoe.game is Game.TOPPAN:  # tiles cannot overlap
                return config.withdrawn_count, 0
            is_covered_by_show = other.is_hidden_candidate and not piece.is_hidden_candidate
            return (0, void_cost) if is_covered_by_show else (config.brief_count, config.brief_count)
    seat_backs = [back for back in backs.by_owner.get(owner, ()) if back.first_present_time > backs.deal_time]
    is_cleared = any(other.is_hidden_candidate and other not in later for other in (*seat, piece))
    # Once a seat is shown, what arrives after its pieces have gone does not outlast them.
    neighbors: list[Piece | PieceRecord] = [*seat, *seat_backs]
    seen_times = [
        other.last_seen_time for other in neighbors if not is_cleared or _get_arrival_time(other) < last.last_seen_time
    ]
    if max(seen_times, default=-math.inf) < last.end_time + config.withdrawal_seconds:
        return 0, void_cost
    # It left on its own. That undoes a hit, unless the holder's hand was already being judged.
    judged = seat if dealt.get_holding(owner).is_hidden else in_play
    shows = [other for other in (*judged, piece) if other.is_hidden_candidate and not other.is_turned_down]
    if any(show not in later for show in shows):
        return 0, config.ambiguous if later else void_cost
    return (config.withdrawn_count, 0) if later else (config.ambiguous, 0)


def _get_arrival_time(item: Piece | PieceRecord) -> float:
    return item.interval.end if isinstance(item, Piece) else item.first_present_time


def _relate_to_other_seats(piece: Piece, pieces: list[Piece], dealt: Hand, backs: Backs, config: DecoderConfig) -> None:
    """Adjust the costs of a piece that may have come from another seat, or that lies between two."""
    owner, first = piece.owners[0], piece.records[0]
    for other in pieces:
        is_sequel = other.last_seen_time < first.first_present_time and other.owners[0] != owner
        if is_sequel and other.face == piece.face != UNREAD:
            if other.count_cost > other.void_cost:  # moved to the right seat
                piece.interval = Interval(min(piece.interval.start, other.interval.start), piece.interval.end)
            elif first.last_absent_time < other.records[-1].end_time + config.transit_seconds:  # on its way out
                piece.void_cost = min(piece.void_cost, config.other_zone)
    for name in piece.owners if len(piece.owners) > 1 else ():
        piece.owner_costs[name] += config.out_of_turn * _is_hit_out_of_turn(piece, name, pieces, dealt, config)
    for name in backs.by_owner if not _is_on_back_position(piece, config) else ():
        vanished = backs.get_vanished(name, first)
        if (
            name not in piece.owners
            and vanished
            and first.last_absent_time < vanished.end_time + config.transit_seconds
            and backs.is_one_missing(name, piece.records[-1])
            and not any(
                other.owners[0] == name and other.is_hidden_candidate and not other.is_turned_down for other in pieces
            )
        ):
            piece.owner_costs[name], piece.role_costs[name] = config.shown_elsewhere, {Role.HIDDEN: 0}


def _is_hit_out_of_turn(piece: Piece, owner: str, pieces: list[Piece], dealt: Hand, config: DecoderConfig) -> bool:
    """Return True if `piece`, as a hit of `owner`, would contradict the order of the hits at other seats."""
    turn_order = [player.name for player in dealt.players_in_turn_order]
    costs = piece.role_costs[owner]
    if owner not in turn_order or costs.get(Role.HIDDEN, math.inf) <= costs[Role.HIT]:
        return False
    for other in pieces:
        if (
            len(other.owners) == 1
            and other.owners[0] in turn_order
            and not other.is_hidden_candidate
            and other.count_cost < other.void_cost
        ):
            seat_distance = turn_order.index(other.owners[0]) - turn_order.index(owner)
            first, second = (piece, other) if seat_distance > 0 else (other, piece)
            if seat_distance and compute_order_cost(first.interval, second.interval, config) >= config.max_timing:
                return True
    return False
