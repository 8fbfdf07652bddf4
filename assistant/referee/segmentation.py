"""Where one hand ends and the next begins, from the pieces alone."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from assistant.referee.evidence import PieceRecord
from assistant.vision.observation import UNREAD, Zone

RETURN_SECONDS = 10  # faces that come back to their seats this soon were only picked up


class Sweep(NamedTuple):
    """Half the seats were cleared at `start_time`. Pieces that arrive from `end_time` on belong to the next hand.

    `end_time` is infinite while some seats are not cleared and no new deal has been seen.
    """

    start_time: float
    end_time: float = math.inf


def find_sweep(
    pieces: Sequence[PieceRecord], owners: Mapping[Zone, str], dealer: str, start_time: float
) -> Sweep | None:
    """Return the first clearing of the hand that began at `start_time`, unless its pieces came back or play went on."""
    seated = [
        (owners[piece.zones[0]], piece)
        for piece in pieces
        if piece.zones[0] in owners and piece.first_present_time >= start_time
    ]
    backs = [(owner, piece) for owner, piece in seated if piece.is_back]
    first_back_time = min((piece.last_absent_time for _, piece in backs), default=-math.inf)
    faces = [(owner, piece) for owner, piece in seated if not piece.is_back and piece.last_seen_time > first_back_time]
    first_removal_time = min((piece.end_time for _, piece in faces), default=math.inf)
    sweep = None
    for time in sorted({piece.end_time for _, piece in seated if first_removal_time <= piece.end_time < math.inf}):
        played = [(owner, piece) for owner, piece in faces if piece.first_present_time <= time]
        last_face_time = max(piece.first_present_time for _, piece in played)
        dealt = [(owner, piece) for owner, piece in backs if piece.first_present_time <= last_face_time]
        occupied = {owner for owner, _ in played + dealt}
        held = {owner for owner, piece in played + dealt if piece.end_time > time}
        # A back that was replaced by a face under the same arm was turned up.
        held |= {
            owner
            for owner, piece in faces
            if piece.last_absent_time <= time - 0.3 < piece.first_present_time and _replaces_back(owner, piece, dealt)
        }
        if 2 * len(held) > len(occupied) or _are_returned(played, faces, time):
            sweep = None
            continue
        sweep = sweep if sweep and last_face_time < sweep.start_time + RETURN_SECONDS / 5 else Sweep(time)
        new_backs = [
            (owner, back) for owner, back in backs if back.first_present_time > last_face_time and back.end_time > time
        ]
        next_face_time = min(
            (piece.first_present_time for _, piece in faces if piece.first_present_time > time), default=math.inf
        )
        dealt_owners = {owner for owner, back in new_backs if back.first_present_time < next_face_time}
        is_dealt_again = (dealer not in held or held == {dealer}) and 2 * len(dealt_owners) >= len(occupied)
        if not held or is_dealt_again:
            return Sweep(sweep.start_time, min([time, *(back.first_present_time for _, back in new_backs)]))
        sweep = sweep if next_face_time == math.inf else None
    return sweep


def _replaces_back(owner: str, face: PieceRecord, backs: Sequence[tuple[str, PieceRecord]]) -> bool:
    return any(name == owner and face.last_absent_time <= back.last_seen_time + 0.5 for name, back in backs)


def _are_returned(
    played: Sequence[tuple[str, PieceRecord]], faces: Sequence[tuple[str, PieceRecord]], time: float
) -> bool:
    last = {
        (owner, piece.face)
        for owner, piece in played
        if time - RETURN_SECONDS < piece.end_time <= time and piece.face != UNREAD
    }
    later = {
        (owner, piece.face)
        for owner, piece in faces
        if piece.last_absent_time < time + RETURN_SECONDS and piece.first_present_time > time and piece.seen_seconds > 0
    }
    return bool(last) and 3 * len(last & later) >= 2 * len(last)


def is_deal_seen(pieces: Sequence[PieceRecord], seats: Collection[int], start_time: float) -> bool:
    """Return True if at least half of `seats` got a back after `start_time`."""
    zones = {piece.zones[0] for piece in pieces if piece.is_back and piece.first_present_time >= start_time}
    return bool(seats) and 2 * len(zones & set(seats)) >= len(seats)


def is_play_seen(pieces: Sequence[PieceRecord], seats: Collection[int]) -> bool:
    """Return True if a face was laid while a deal lay there. Backs alone may be a wall that is being built.

    A deal is backs at half of `seats`, or, since the others may sit out, a back at one and a piece of the dealer's.
    """
    for face in pieces:
        if not face.is_back and (not face.alternatives or face.seen_seconds > 1.5) and face.zones[0] != "dora":
            lying = [piece for piece in pieces if piece.first_present_time <= face.first_present_time <= piece.end_time]
            has_dealer = any(piece.zones[0] == "dealer" for piece in lying)
            if is_deal_seen(lying, seats, -math.inf) or (
                has_dealer and any(p.is_back and p.zones[0] in seats for p in lying)
            ):
                return True
    return False
