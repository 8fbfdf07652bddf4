"""Key files: the events typed during a recording, as JSON lines, each with its time in seconds."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field, TypeAdapter

from assistant.errors import MalformedError
from assistant.files import read_json_lines, validate_data, write_atomically
from assistant.night.events import AnyEvent, Event, Join, Roll
from assistant.rules.fields import normalize_name


class TimedEvent(NamedTuple):
    time: float
    event: Event


def read_keys(path: Path) -> list[TimedEvent]:
    event_adapter: TypeAdapter[Event] = TypeAdapter(AnyEvent)
    time_adapter: TypeAdapter[float] = TypeAdapter(Annotated[float, Field(ge=0, allow_inf_nan=False)])
    keys = []
    for location, fields in read_json_lines(path):
        if not isinstance(fields, dict) or "time" not in fields:
            raise MalformedError("{location}: a key needs a time", location=location)
        keys.append(
            TimedEvent(
                validate_data(time_adapter, fields.pop("time"), f"{location}: time"),
                validate_data(event_adapter, fields, location),
            )
        )
    if not keys:
        raise MalformedError("{path}: the file is empty", path=path)
    keys.sort(key=lambda key: key.time)
    names = {normalize_name(event.name): event.name for _, event in reversed(keys) if isinstance(event, Join)}
    return [TimedEvent(time, _canonicalize_names(event, names)) for time, event in keys]


def _canonicalize_names(event: Event, names: dict[str, str]) -> Event:
    """Replace each name in `event` with its spelling in `names`, which is keyed by normalized name."""
    if isinstance(event, Roll):
        return Roll(rolls={names.get(normalize_name(name), name): roll for name, roll in event.rolls.items()})
    name = getattr(event, "name", "")
    return event.model_copy(update={"name": names[normalize_name(name)]}) if normalize_name(name) in names else event


def write_keys(path: Path, keys: Iterable[TimedEvent]) -> None:
    lines = ({"time": round(key.time, 3)} | key.event.model_dump(mode="json", exclude_none=True) for key in keys)
    write_atomically(path, "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode())
