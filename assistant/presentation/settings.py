"""Settings that persist between runs."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from assistant.errors import InputError, MalformedError
from assistant.files import convert_validation_error, read_text, write_atomically
from assistant.paths import get_user_directory
from assistant.rules.game import Game
from assistant.rules.house_rules import HouseRules
from assistant.vision.calibration.layout import Layout


class Settings(BaseModel):
    """`open_night` is the night to reopen, after a crash or an exit during a hand."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    version: Literal[1] = 1
    language: Literal["system", "en", "ja"] = "system"
    theme: Literal["dark", "light"] = "dark"
    odds: bool = False
    sound: bool = False
    game: Game = Game.KYUTENHAN
    names: tuple[str, ...] = ()
    rules: HouseRules = HouseRules()
    camera: str | None = None
    layout: Layout | None = None
    sets: dict[str, str] = {}
    open_night: Path | None = None
    showdown_only: bool = False
    has_chosen_chip: bool = False

    @property
    def new_night_rules(self) -> HouseRules:
        """Toppan's smallest chip is the minimum ante, unless the table has chosen one."""
        rules = self.rules
        return rules if self.has_chosen_chip or rules.toppan.chip_unit > 1 else rules.with_chip_unit(rules.toppan_ante)


class SettingsStore:
    """Nothing is written if `path` is None or unreadable. `error` holds the last read or write failure."""

    def __init__(self, path: Path | None = None) -> None:
        self.settings = Settings()
        self.error: InputError | None = None
        self._path = path
        try:
            if path and path.exists():
                self.settings = Settings.model_validate_json(read_text(path))
        except InputError as error:
            self.error, self._path = error, None
        except ValidationError as error:
            self.error = MalformedError("{location}: {cause}", location=path, cause=convert_validation_error(error))
            self._path = None

    def update_settings(self, **changes: object) -> None:
        self.settings = self.settings.model_copy(update=changes)
        try:
            if self._path:
                write_atomically(self._path, self.settings.model_dump_json(indent=2).encode())
        except InputError as error:
            self.error = error


def open_user_settings() -> SettingsStore:
    return SettingsStore(get_user_directory("settings") / "window.json")
