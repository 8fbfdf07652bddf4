"""The two games and their limits."""

from enum import StrEnum
from typing import Literal

MIN_PEOPLE = 3
MAX_POINTS = 10**12


class Game(StrEnum):
    KYUTENHAN = "kyutenhan"
    TOPPAN = "toppan"

    @property
    def piece_type(self) -> Literal["cards", "tiles"]:
        return "cards" if self is Game.KYUTENHAN else "tiles"

    @property
    def max_people(self) -> int:
        return 12 if self is Game.KYUTENHAN else 8
