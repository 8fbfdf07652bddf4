"""The JSON columns of a night's rows, and the migration of rows written in format 1.

A dataclass field with an alias is stored under the alias, so every dump needs `by_alias=True`.
"""

import json
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from assistant.night.events import Event
from assistant.night.table import PlayedHand, Table


@cache
def _get_events_adapter() -> TypeAdapter[tuple[Event, ...]]:
    return TypeAdapter(tuple[Annotated[Event, Field(discriminator="kind")], ...])


@cache
def _get_hands_adapter() -> TypeAdapter[list[PlayedHand]]:
    return TypeAdapter(list[PlayedHand])


@cache
def _get_snapshot_adapter() -> TypeAdapter[Table]:
    return TypeAdapter(Table)


def encode_columns(events: Sequence[Event], hands: list[PlayedHand], snapshot: Table | None) -> tuple[str, str, str]:
    """Return the `events`, `hands` and `state` columns of a row."""
    return (
        _get_events_adapter().dump_json(tuple(events), by_alias=True).decode(),
        _get_hands_adapter().dump_json(hands, by_alias=True, exclude_none=True).decode() if hands else "",
        _get_snapshot_adapter().dump_json(snapshot, by_alias=True).decode() if snapshot else "",
    )


def decode_events(text: str) -> tuple[Event, ...]:
    """Raise ValueError if `text` does not validate."""
    return _get_events_adapter().validate_python(json.loads(text, object_hook=_migrate_object))


def decode_hands(text: str) -> list[PlayedHand] | None:
    """Return None if `text` does not validate; the caller rebuilds the hands from the events."""
    return _decode_exactly(_get_hands_adapter(), text, exclude_none=True)


def decode_snapshot(text: str) -> Table | None:
    """Return None if `text` does not validate; the caller rebuilds the table from the events."""
    return _decode_exactly(_get_snapshot_adapter(), text, exclude_none=False)


def _decode_exactly[T](adapter: TypeAdapter[T], text: str, *, exclude_none: bool) -> T | None:
    """Most fields have defaults, so only a round trip detects one that was renamed, added or removed."""
    try:
        stored = json.loads(text, object_hook=_migrate_object)
        value = adapter.validate_python(stored)
    except ValueError:
        return None
    return (
        value if adapter.dump_python(value, mode="json", by_alias=True, exclude_none=exclude_none) == stored else None
    )


def _migrate_object(fields: dict[str, Any]) -> dict[str, Any]:
    """Add the keys that format 1 lacks. Later formats always write them, so one file can hold rows of both.

    Format 1 had no `capped_remainder`, and behaved as "players". Its hands keep that value. Its house rules get the
    default, which applies from the next deal.
    """
    if fields.get("kind") in ("deal", "start"):
        fields.setdefault("rules_version", 1)
    elif fields.get("game") == "toppan" and isinstance(hand_rules := fields.get("rules"), dict) and "bank" in fields:
        hand_rules.setdefault("capped_remainder", "players")
    elif "toppan_ante" in fields and isinstance(house_rules := fields.get("toppan"), dict):
        house_rules.setdefault("capped_remainder", "dealer")
    return fields
