"""View models for the next requested input, and for partial input."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal

from assistant.night.events import Event
from assistant.referee.questions import Answer

ENTER, ESCAPE, DELETE, BACKSPACE, TAB = "Enter", "Esc", "Del", "Backspace", "Tab"
LEFT, RIGHT, UP, DOWN = "←", "→", "↑", "↓"


class Mode(Enum):
    PLAY = auto()
    SHOW = auto()  # the next piece is a hidden one, turned up
    SHOW_LATER = auto()
    CORRECT = auto()
    CORRECT_DORA = auto()
    ADD = auto()  # the next piece is one that was missed
    DRAW = auto()  # the next card is the Kyūtenhan dealer's draw, so digits are ranks and not seats


PieceHandler = Callable[[str], Event | Answer]


@dataclass(frozen=True, slots=True)
class Draft:
    """Partial input. `first_key` is the first of a piece's two keys. `move_index` is the move being corrected.

    `piece_handler` is bound at the first key, because the camera can advance the turn before the second.
    `last_rank` is the rank that the previous key entered with no suit; `rank_handler` enters it again with one.
    """

    mode: Mode = Mode.PLAY
    target: str | None = None
    digits: str = ""
    first_key: str = ""
    piece_handler: PieceHandler | None = None
    move_index: int = 0
    seat_digits: str = ""
    last_rank: str = ""
    rank_handler: PieceHandler | None = None


@dataclass(frozen=True, slots=True)
class Action:
    """A button. If `is_primary`, Enter triggers it as well as `key`."""

    label: str
    key: str
    callback: Callable[[], object]
    is_primary: bool = False
    piece: str | None = None
    is_enabled: bool = True


@dataclass(frozen=True, slots=True)
class AmountInput:
    """The arrow keys step through `origin` plus multiples of `step`. With `is_one_key`, a digit needs no Enter."""

    value: int
    minimum: int
    maximum: int | None
    step: int
    origin: int = 0
    is_one_key: bool = False


@dataclass(frozen=True, slots=True)
class Prompt:
    """`piece_handler` converts a typed piece to an event or answer. The arrow keys move `target` among `targets`.

    `seat_keys` maps a key to the target that it clicks. With `takes_seat_number`, digits move `target`.
    `presets` are amounts with a key each; they replace the number pad until a digit is typed.
    """

    headline: str
    detail: str = ""
    actions: tuple[Action, ...] = ()
    piece_handler: PieceHandler | None = None
    amount: AmountInput | None = None
    turn: str | None = None
    targets: tuple[str, ...] = ()
    target: str | None = None
    on_target_click: Callable[[str], object] | None = None
    move_index: int | None = None  # of the move being corrected
    tone: Literal["plain", "question"] = "plain"
    seat_keys: Mapping[str, str] = field(default_factory=dict)
    takes_seat_number: bool = False
    presets: tuple[Action, ...] = ()
