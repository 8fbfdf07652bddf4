"""What was seen, typed and answered. Records are immutable, on one clock, and hold no hidden face.

A later record supersedes an earlier one with the same `id`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from math import inf
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, TypeAdapter

from assistant.night.events import AnyEvent
from assistant.night.store import EvidenceRow
from assistant.rules.moves import AnyMove
from assistant.vision.observation import BACK, Zone


@dataclass(frozen=True, slots=True)
class PieceRecord:
    """One piece at one position. `alternatives` is empty if the read is confident.

    While `is_masked`, the piece may be a peek and its face is recorded as "?".
    """

    id: int
    face: str
    zones: tuple[Zone, ...]
    x: float
    y: float
    last_absent_time: float
    first_present_time: float
    last_seen_time: float
    removed_time: float | None = None
    alternatives: tuple[tuple[str, float], ...] = ()
    is_masked: bool = False
    kind: Literal["piece"] = "piece"

    @property
    def is_back(self) -> bool:
        return self.face == BACK

    @property
    def position(self) -> complex:
        return complex(self.x, self.y)

    @property
    def seen_seconds(self) -> float:
        return self.last_seen_time - self.first_present_time

    @property
    def end_time(self) -> float:
        return inf if self.removed_time is None else self.removed_time


@dataclass(frozen=True, slots=True)
class Occlusion:
    """An interval in which `zone` could not be seen. With no zone, the camera was unavailable."""

    id: int
    zone: Zone | None
    start_time: float
    end_time: float | None = None
    kind: Literal["occlusion"] = "occlusion"


@dataclass(frozen=True, slots=True)
class ChipCount:
    id: int
    seat: int
    points: int
    time: float
    kind: Literal["chips"] = "chips"


@dataclass(frozen=True, slots=True)
class TypedInput:
    """A key. `hand_id` is None while it waits for an earlier hand to end.

    `is_distinct`: a typed piece is none of those that were seen or typed before `time`.
    """

    id: int
    event: AnyEvent
    time: float
    hand_id: int | None = None
    is_distinct: bool = False
    is_retracted: bool = False
    source: str = "person"
    kind: Literal["key"] = "key"


@dataclass(frozen=True, slots=True)
class Retraction:
    """A person undid or removed `move`, which the camera had entered."""

    id: int
    move: AnyMove
    time: float
    hand_id: int
    is_retracted: bool = False
    kind: Literal["retraction"] = "retraction"


class Topic(StrEnum):
    """A kind of fact that a person can check. The comments give the meaning of the fact's value."""

    FACE = "face"  # of the piece `index`
    OWNER = "owner"  # of the piece `index`; empty if it is in no hand
    HIDDEN = "hidden"  # the id of `name`'s hidden piece; empty if it was not shown
    UP_CARD = "up_card"
    ORDER = "order"  # the face of `name`'s hit number `index`, from 0
    CALL = "call"  # how many pieces the dealer held at `name`'s challenge; 0 for no challenge
    NEXT_CHALLENGE = "next_challenge"
    BET = "bet"
    UNSEEN = "unseen"  # `name` has no piece that the camera missed
    CONFIRMATION = "confirmation"  # "required" before the camera may settle, "given", or "final" to stop all revision
    LATE_ANTES = "late_antes"  # the antes are for the hand that was already swept
    INDICATOR = "indicator"  # the indicator that a person chose while the camera read the face `name`


class Subject(NamedTuple):
    topic: Topic
    name: str = ""
    index: int = 0  # type: ignore[assignment]


@dataclass(frozen=True, slots=True)
class Fact:
    """An answer or a correction. A `value` of None withdraws an earlier fact about `subject`."""

    id: int
    subject: Subject
    value: str | None
    hand_id: int | None
    kind: Literal["fact"] = "fact"


@dataclass(frozen=True, slots=True)
class HandStart:
    """A deal. Pieces that arrived before `start_time` belong to earlier hands.

    `seats` maps each name in the hand to its seat. `end_time` is set if the hand was abandoned.
    """

    id: int
    number: int
    start_time: float
    deal_time: float
    seats: dict[str, int]
    dealer: str
    end_time: float | None = None
    kind: Literal["hand"] = "hand"


type Record = PieceRecord | Occlusion | ChipCount | TypedInput | Retraction | Fact | HandStart


@cache
def _get_adapter() -> TypeAdapter[list[Record]]:
    return TypeAdapter(list[Annotated[Record, Field(discriminator="kind")]])


def dump_records(records: list[Record]) -> str:
    return _get_adapter().dump_json(records, by_alias=True).decode()


def load_records(rows: Iterable[EvidenceRow]) -> dict[int, Record]:
    """Return the newest version of each record in `rows`, by id."""
    return {record.id: record for row in rows for record in _get_adapter().validate_json(row.records)}


@dataclass(frozen=True, slots=True)
class HandEvidence:
    """The input of the decoder. `owners` maps each zone of the hand to a name.

    `pieces` includes those that were already present at `start_time`.
    """

    owners: dict[Zone, str]
    start_time: float = -inf
    pieces: list[PieceRecord] = field(default_factory=list)
    occlusions: list[Occlusion] = field(default_factory=list)
    keys: list[TypedInput] = field(default_factory=list)
    retractions: list[Retraction] = field(default_factory=list)
    facts: dict[Subject, str] = field(default_factory=dict)
    is_over: bool = False  # no further move will be made


def collect_facts(facts: Iterable[Fact]) -> dict[Subject, str]:
    latest = {fact.subject: fact.value for fact in facts}
    return {subject: value for subject, value in latest.items() if value is not None}
