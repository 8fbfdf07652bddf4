"""The user's saved nights and house rule presets."""

from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Literal

import tomli_w

from assistant.errors import IllegalError, InputError
from assistant.files import create_file_stem, read_model, write_atomically
from assistant.night.night import Night
from assistant.night.table import Table
from assistant.paths import get_user_directory
from assistant.rules.fields import Text
from assistant.rules.house_rules import HouseRules


@dataclass(frozen=True, slots=True)
class NightSummary:
    """If the file cannot be opened, `table` is None and `error` is set."""

    path: Path
    modified_time: datetime
    table: Table | None = None
    error: InputError | None = None


class Preset(HouseRules):
    version: Literal[1] = 1
    name: Text | None = None

    @property
    def rules(self) -> HouseRules:
        return HouseRules.model_validate(self.model_dump(exclude={"version", "name"}))


def choose_new_night_path() -> Path:
    stem = datetime.now().strftime("%Y-%m-%d %H%M")
    paths = (get_user_directory("nights") / f"{stem}{f' ({number})' * (number > 1)}.db" for number in count(1))
    return next(path for path in paths if not path.exists())


def list_night_paths() -> list[Path]:
    """Return the paths of the saved nights, newest first, without opening them."""
    paths = filter(Path.is_file, get_user_directory("nights").glob("*.db"))
    return sorted(paths, key=lambda path: path.stat().st_mtime, reverse=True)


def load_night_summary(path: Path) -> NightSummary:
    modified_time = datetime.fromtimestamp(path.stat().st_mtime)
    try:
        with Night(path, is_writable=False) as night:
            return NightSummary(path, modified_time, night.table)
    except InputError as error:
        return NightSummary(path, modified_time, error=error)


def delete_empty_night(path: Path) -> None:
    """Raise IllegalError if the night has anything in its ledger, and StorageError if it is open elsewhere."""
    with Night(path) as night:
        table = night.table
        if table.hands_played or table.hand or table.adjustments or table.repayments:
            raise IllegalError("only a night without hands can be deleted")
    path.unlink()


def save_preset(name: str, rules: HouseRules) -> Path:
    path = get_user_directory("presets") / f"{create_file_stem(name)}.toml"
    write_atomically(path, tomli_w.dumps({"version": 1, "name": name} | rules.model_dump(exclude_none=True)).encode())
    return path


def load_preset(path: Path) -> Preset:
    return read_model(path, Preset)


def load_presets() -> tuple[dict[str, HouseRules], list[InputError]]:
    """Return the saved house rules by name, and an error for each unreadable file."""
    rules_by_name, errors = {}, []
    for path in sorted(get_user_directory("presets").glob("*.toml")):
        try:
            preset = load_preset(path)
            rules_by_name[preset.name or path.stem] = preset.rules
        except InputError as error:
            errors.append(error)
    return rules_by_name, errors
