"""A hand's evidence as a scenario file, so that a wrong decision at a real table can become a test.

The file holds no picture, no name and no face that stayed hidden.
"""

from collections.abc import Iterator

from assistant.errors import IllegalError
from assistant.night.night import Night
from assistant.referee.evidence import HandStart, Occlusion, PieceRecord, Record, TypedInput, load_records
from assistant.rules.game import MIN_PEOPLE
from assistant.rules.hand import Hand
from assistant.rules.kyutenhan.hand import KyutenhanHand
from assistant.rules.moves import Move
from assistant.rules.toppan.hand import ToppanHand
from assistant.vision.observation import Zone

LEAD_SECONDS = 3.0  # between the antes and the first piece
LANDING_SECONDS, TAKING_SECONDS = 0.3, 0.5  # a scenario's arm hides a piece after its `put` and before its `take`


def format_report(night: Night) -> str:
    """Return the scenario of the open hand, or of the last one if none is open."""
    table = night.table
    played = table.hand or (table.last_hand and table.last_hand.record and table.last_hand.record.play_hand())
    records = list(load_records(night.read_evidence(table.hands_played + bool(table.hand))).values())
    start = next((record for record in records if isinstance(record, HandStart) and record.seats), None)
    if not played or not start:
        raise IllegalError("the camera has no evidence of this hand")
    names = {holding.name: f"P{index}" for index, holding in enumerate((played.dealer, *played.players))}
    zones: dict[Zone, str] = {
        "dealer": "dealer",
        "dora": "dora",
        **{seat: names[name] for name, seat in start.seats.items()},
    }
    steps = sorted(_generate_steps(records, start, names, zones), key=lambda step: step[0])
    origin_time = min((time for time, _ in steps), default=0) - LEAD_SECONDS
    lines = [*_generate_header(played, names), *(f"{time - origin_time:.1f} {text}" for time, text in steps)]
    return "\n".join([*lines, ""])


def _generate_header(hand: Hand, names: dict[str, str]) -> Iterator[str]:
    assert isinstance(hand, KyutenhanHand | ToppanHand)
    absent = [f"P{index}" for index in range(len(names), MIN_PEOPLE)]
    yield "# Correct the `expect` line to what should have been paid, and describe what happened here."
    yield f"game {hand.shoe.game}"
    yield " ".join(["people", *names.values(), *absent])
    yield " ".join(
        [
            f"rules ante={hand.table_ante}",
            *(f"{key}={value}" for key, value in hand.rules.model_dump(exclude_none=True).items()),
        ]
    )
    if isinstance(hand, ToppanHand):
        yield f"bank {hand.bank}"
        yield " ".join(
            ["stacks", *(f"{names[player.name]}={player.bankroll}" for player in hand.players if player.bankroll)]
        )
        yield f"0.1 dora {hand.indicator}"
    if hand.result:
        yield " ".join(["expect", *(f"{names.get(name, name)}={points}" for name, points in hand.result.net.items())])
    yield from (f"0.5 ante {names[player.name]} {player.ante}" for player in hand.players)
    yield from (f"0.5 ante {name} 0" for name in absent)


def _generate_steps(
    records: list[Record], start: HandStart, names: dict[str, str], zones: dict[Zone, str]
) -> Iterator[tuple[float, str]]:
    origins: dict[Zone, complex] = {}
    earliest_time = start.deal_time - 60
    for record in records:
        if isinstance(record, PieceRecord) and record.zones[0] in zones:
            offset = record.position - origins.setdefault(record.zones[0], record.position)
            flags = [
                f"y={offset.imag:.2f}",
                f"since={min(record.first_present_time - record.last_absent_time, 60):.1f}",
            ]
            flags += [f"between={zones[zone]}" for zone in record.zones[1:2] if zone in zones]
            flags += ["unsure"] * bool(record.alternatives or record.is_masked)
            put = f"put {record.id} {zones[record.zones[0]]} {offset.real:.2f} {record.face} {' '.join(flags)}"
            yield max(earliest_time, record.first_present_time) - LANDING_SECONDS, put
            if record.removed_time is not None:
                yield record.last_seen_time + TAKING_SECONDS, f"take {record.id}"
        elif isinstance(record, Occlusion) and record.end_time is not None and record.start_time > start.deal_time:
            operation = "reopen" if record.zone is None else f"arm {zones[record.zone]}" if record.zone in zones else ""
            yield from [(record.start_time, f"{operation} {record.end_time - record.start_time:.1f}")] * bool(operation)
        elif (
            isinstance(record, TypedInput)
            and record.hand_id == start.id
            and not record.is_retracted
            and isinstance(record.event, Move)
        ):
            kind, name, *values = record.event.model_dump().values()
            yield record.time, " ".join([kind, names[name], *map(str, values)])
