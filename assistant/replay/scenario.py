"""Scenario files: timed steps at a table, and the keys that the dealer types. docs/scenarios.md gives the format."""

import math
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from assistant.errors import InputError, MalformedError
from assistant.files import read_text, validate_data
from assistant.night import events
from assistant.night.events import AnyEvent, Event
from assistant.rules.fields import normalize_name
from assistant.rules.game import Game
from assistant.rules.house_rules import HouseRules
from assistant.rules.notation import parse_piece
from assistant.vision.observation import BACK, UNREAD, Zone

MAX_SECONDS = 86_400
DEFAULT_BANK = 20_000
DEFAULT_STACK = {Game.KYUTENHAN: 50, Game.TOPPAN: 500_000}
_SHARED_ZONES: tuple[Zone, ...] = ("dealer", "dora", "used")
# The event fields that follow each key's name.
_KEY_FIELDS = {
    "ante": ("name", "points"),
    "bet": ("name", "points"),
    "fold": ("name",),
    "stand": ("name",),
    "challenge": ("name",),
    "show": ("name", "piece"),
    "hit": ("name", "piece"),
    "dora": ("piece",),
    "shuffle": (),
    "misdeal": (),
}


class Put(NamedTuple):
    """`offset` is in piece lengths from the zone's origin. `probability` is what the classifier gives `face`."""

    piece_id: str
    zones: tuple[Zone, ...]
    offset: complex
    face: str
    probability: float = 0.99
    is_detected: bool = True
    occluded_seconds: float = 0  # before it is first seen


class Take(NamedTuple):
    piece_id: str


class Reread(NamedTuple):
    piece_id: str
    face: str


class Arm(NamedTuple):
    zone: Zone
    seconds: float


class Outage(NamedTuple):
    kind: str  # disk_full or reopen
    seconds: float


class Correction(NamedTuple):
    kind: str  # undo, redo or remove_last


type Action = Put | Take | Reread | Arm | Outage | Correction | Event


@dataclass
class Scenario:
    """`setup` are the events before the first step. `expected` holds the `net` of each hand, if given."""

    game: Game
    names: list[str]
    setup: list[Event] = field(default_factory=list)
    steps: list[tuple[float, Action]] = field(default_factory=list)
    expected: list[dict[str, int]] = field(default_factory=list)


def read_scenario(path: Path) -> Scenario:
    return parse_scenario(read_text(path), str(path))


def parse_scenario(text: str, source: str = "scenario") -> Scenario:
    rows = [
        (number, unicodedata.normalize("NFKC", line).split("#")[0].split())
        for number, line in enumerate(text.splitlines(), 1)
    ]
    headers = {words[0].lower(): words[1:] for _, words in rows if words}
    game_name = "".join(headers.get("game", ())).lower()
    if game_name not in Game or not headers.get("people"):
        raise MalformedError(
            "{source}: needs a line `game kyutenhan` or `game toppan`, and a line `people NAME...`", source=source
        )
    parser = _Parser(Scenario(Game(game_name), headers["people"]))
    for number, words in rows:
        try:
            if words:
                parser.parse_line(words[0].lower(), words[1:])
        except (ValueError, InputError) as error:
            cause = (
                error
                if isinstance(error, InputError)
                else MalformedError("cannot parse {text}", text=" ".join(words)[:60])
            )
            raise MalformedError(
                "{source}, line {number}: {cause}", source=source, number=number, cause=cause
            ) from error
    parser.scenario.steps.sort(key=lambda step: step[0])
    parser.scenario.setup = list(parser.generate_setup(source))
    return parser.scenario


class _Parser:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self._names = {normalize_name(name): name for name in scenario.names}
        self._rules: dict[str, str] = {}
        self._stacks: dict[str, int] = {}
        self._bank = DEFAULT_BANK

    def parse_line(self, keyword: str, words: list[str]) -> None:
        if keyword in ("expect", "stacks", "rules"):
            pairs = dict(word.split("=") for word in words)
            if keyword == "rules":
                self._rules |= {key.lower(): value.lower() for key, value in pairs.items()}
            elif keyword == "stacks":
                self._stacks |= {self._parse_name(name): int(points) for name, points in pairs.items()}
            else:
                self.scenario.expected.append(
                    {self._names.get(normalize_name(name), name.lower()): int(points) for name, points in pairs.items()}
                )
        elif keyword == "bank":
            (self._bank,) = map(int, words)
        elif keyword not in ("game", "people"):
            operation, *arguments = words
            self.scenario.steps.append(
                (round(_parse_seconds(keyword), 1), self._parse_action(operation.lower(), arguments))
            )

    def generate_setup(self, source: str) -> Iterator[Event]:
        game, names = self.scenario.game, self.scenario.names
        yield events.Start(game=game)
        if self._rules:
            rules = dict(self._rules)
            ante = {f"{game}_ante": rules.pop("ante")} if "ante" in rules else {}
            yield events.SetRules(rules=validate_data(TypeAdapter(HouseRules), {game: rules, **ante}, source))
        for name in names:
            yield validate_data(
                _EVENTS, {"kind": "join", "name": name, "points": self._stacks.get(name, DEFAULT_STACK[game])}, source
            )
        if game is Game.TOPPAN:
            yield events.Roll(rolls={names[0]: 6})
            yield validate_data(_EVENTS, {"kind": "take_bank", "name": names[0], "points": self._bank}, source)

    def _parse_action(self, operation: str, arguments: list[str]) -> Action:
        match operation, arguments:
            case "put", [piece_id, zone, x, face, *flags]:
                options = {key.lower(): value for key, _, value in (flag.partition("=") for flag in flags)}
                if unknown := options.keys() - {"between", "unsure", "unseen", "y", "since"}:
                    raise MalformedError("unknown flag {flag}", flag=min(unknown))
                zones = tuple(map(self._parse_zone, [zone, *[options.get("between", "")] * ("between" in options)]))
                offset = complex(_parse_number(x), _parse_number(options.get("y", "0")))
                return Put(
                    piece_id,
                    zones,
                    offset,
                    self._parse_face(face),
                    0.6 if "unsure" in options else 0.99,
                    "unseen" not in options,
                    _parse_seconds(options.get("since", "0")),
                )
            case "take", [piece_id]:
                return Take(piece_id)
            case "reread", [piece_id, face]:
                return Reread(piece_id, self._parse_face(face))
            case "arm", [zone, seconds]:
                return Arm(self._parse_zone(zone), _parse_seconds(seconds))
            case "disk_full" | "reopen", [seconds]:
                return Outage(operation, _parse_seconds(seconds))
            case "undo" | "redo" | "remove_last", []:
                return Correction(operation)
        if operation not in _KEY_FIELDS:
            raise ValueError(operation)
        parsers: dict[str, Callable[[str], object]] = {
            "name": self._parse_name,
            "piece": self._parse_face,
            "points": int,
        }
        fields = {key: parsers[key](word) for key, word in zip(_KEY_FIELDS[operation], arguments, strict=True)}
        return validate_data(_EVENTS, {"kind": operation, **fields}, operation)

    def _parse_name(self, word: str) -> str:
        if normalize_name(word) not in self._names:
            raise MalformedError("{name} is not in the line `people`", name=word[:60])
        return self._names[normalize_name(word)]

    def _parse_zone(self, word: str) -> Zone:
        if normalize_name(word) not in self._names and word.lower() in _SHARED_ZONES:
            return _SHARED_ZONES[_SHARED_ZONES.index(word.lower())]
        return self.scenario.names.index(self._parse_name(word)) + 1

    def _parse_face(self, word: str) -> str:
        return word.lower() if word.lower() in (BACK, UNREAD) else parse_piece(self.scenario.game, word).name


_EVENTS: TypeAdapter[Event] = TypeAdapter(AnyEvent)


def _parse_number(word: str) -> float:
    if not math.isfinite(number := float(word)):
        raise ValueError(word)
    return number


def _parse_seconds(word: str) -> float:
    if not 0 <= (seconds := _parse_number(word)) <= MAX_SECONDS:
        raise MalformedError(
            "{seconds} s is outside the range from 0 to {maximum} s", seconds=word[:20], maximum=MAX_SECONDS
        )
    return seconds
