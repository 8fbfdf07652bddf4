"""Hand files: one finished hand as TOML."""

from functools import cache
from pathlib import Path

import tomli_w
from pydantic import TypeAdapter

from assistant.files import read_toml, validate_data
from assistant.rules.record import AnyRecord, Record


@cache
def _get_record_adapter() -> TypeAdapter[Record]:
    return TypeAdapter(AnyRecord)


def read_hand(path: Path) -> Record:
    return validate_data(_get_record_adapter(), read_toml(path), str(path))


def validate_hand(fields: dict[str, object]) -> Record:
    """Return the record for `fields`, which has the keys of a hand file."""
    return validate_data(_get_record_adapter(), fields, "hand")


def format_hand_toml(record: Record) -> str:
    fields = record.model_dump(exclude_none=True)
    players = fields.pop("players")
    # tomli_w would write short players inline, which is harder to edit.
    return tomli_w.dumps(fields) + "".join(f"\n[[players]]\n{tomli_w.dumps(player)}" for player in players)
