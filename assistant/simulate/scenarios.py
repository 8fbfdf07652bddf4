"""The bots' hands as scenario files: timed steps with no pixels, for testing the tracker and the referee at scale."""

from dataclasses import dataclass, field
from random import Random

from assistant.night import events
from assistant.night.table import Table
from assistant.rules.game import Game
from assistant.rules.moves import Bet, Challenge, Fold, Hit, Show
from assistant.simulate.bots import SimulatedEvent, play_night

ROW_PITCH = {Game.KYUTENHAN: 0.55, Game.TOPPAN: 0.85}  # in piece lengths


@dataclass(eq=False)
class Step:
    """`role` is deal, hit, show, dora or sweep for a step that moves a piece, and is empty for a key."""

    time: float
    operation: str
    arguments: list[str]
    role: str = ""
    owner: str = ""

    @property
    def piece_id(self) -> str:
        return self.arguments[0]

    @property
    def zone(self) -> str:
        return self.arguments[1]

    @property
    def x(self) -> float:
        return float(self.arguments[2])

    @property
    def face(self) -> str:
        return self.arguments[3]


@dataclass
class Script:
    """`steps` are those of the last hand, which irregularities may change. `earlier_steps` precede them."""

    game: Game
    header: list[str]
    steps: list[Step] = field(default_factory=list)
    earlier_steps: list[Step] = field(default_factory=list)
    calls: list[Step] = field(default_factory=list)  # the shows that answer a challenge which is not typed
    unused_faces: list[str] = field(default_factory=list)

    def select(self, *roles: str) -> list[Step]:
        return sorted((step for step in self.steps if step.role in roles), key=lambda step: step.time)

    def add(self, time: float, operation: str, *arguments: object, role: str = "", owner: str = "") -> Step:
        self.steps.append(Step(time, operation, list(map(str, arguments)), role, owner))
        return self.steps[-1]

    def insert_pause(self, time: float, seconds: float) -> None:
        """Delay every step after `time`."""
        for step in self.steps:
            step.time += seconds * (step.time > time)

    def __str__(self) -> str:
        steps = sorted([*self.earlier_steps, *self.steps], key=lambda step: step.time)
        lines = (" ".join([f"{max(step.time, 0):.1f}", step.operation, *step.arguments]) for step in steps)
        return "\n".join([*self.header, *lines, ""])


def generate_script(game: Game, seed: int, people_count: int, hand_count: int = 1) -> Script:
    """Return up to `hand_count` consecutive hands. It stops early where people, rules or the bank would change."""
    writer = _ScriptWriter(game, Random(f"{game} {seed} script"))
    pending: list[SimulatedEvent] = []
    for simulated in play_night(game, seed, hand_count, people_count):
        pending.append(simulated)
        if simulated.truth:
            if not writer.write_hand(pending):
                break
            pending = []
    return writer.script


class _ScriptWriter:
    def __init__(self, game: Game, rng: Random) -> None:
        self.script, self._rng, self._time = Script(game, []), rng, 0.5
        self._hand_count, self._indicator_id = 0, ""

    def write_hand(self, simulated: list[SimulatedEvent]) -> bool:
        script, last = self.script, simulated[-1]
        deal_index = max(index for index, item in enumerate(simulated) if isinstance(item.event, events.Deal))
        table = simulated[deal_index].table
        simple_kinds = ("ante", "dora", "shuffle")
        if self._hand_count and any(item.event.kind not in simple_kinds for item in simulated[:deal_index]):
            return False
        if self._hand_count and sum(item.event.kind == "ante" for item in simulated) != len(table.players):
            return False
        if not self._hand_count:
            script.header = _format_header(table)
        script.earlier_steps += script.steps
        script.steps, script.calls, self._hand_count = [], [], self._hand_count + 1
        assert last.truth and last.table.last_hand and table.dealer
        script.header.append(
            " ".join(["expect", *(f"{name}={points}" for name, points in last.table.last_hand.settlement.net.items())])
        )
        held = {piece.name for piece in last.truth.pieces}
        script.unused_faces = sorted(
            {piece.name for piece in last.truth.play_hand().shoe.get_unseen_pieces()}
            - held
            - set(table.shoe.seen)
            - {"1z", "0m", "0p", "0s"}
        )
        kinds = [item.event.kind for item in simulated[:deal_index]]
        if "shuffle" in kinds:
            script.add(self._advance(0.5, 1), "shuffle")
        if table.indicator and ("dora" in kinds or not self._indicator_id):
            if self._indicator_id:
                script.add(self._advance(0.5, 1), "take", self._indicator_id)
            self._indicator_id = f"indicator{self._hand_count}"
            script.add(self._advance(1, 2), "put", self._indicator_id, "dora", 0, table.indicator, role="dora")
        for name in table.players:
            script.add(self._advance(0.3, 0.6), "ante", name, table.antes[name], owner=name)
        self._write_play(simulated[deal_index:], table.dealer)
        return True

    def _write_play(self, simulated: list[SimulatedEvent], dealer: str) -> None:
        script, counts, challenged = self.script, dict[str, int](), ""

        def put(time: float, name: str, face: str, role: str) -> Step:
            index = 0 if role == "show" else counts.get(name, 0)
            counts[name] = counts.get(name, 0) + (role != "show")
            x, zone = round(index * ROW_PITCH[script.game], 2), "dealer" if name == dealer else name
            return script.add(time, "put", f"{name}{self._hand_count}-{index}", zone, x, face, role=role, owner=name)

        for item in simulated:
            match item.event:
                case events.Deal():
                    for name in item.hidden:
                        put(self._advance(0.6, 1), name, "back", "deal")
                case Hit(name=name, piece=face):
                    put(self._advance(1.1, 3), name, face, "hit")
                case Show(name=name, piece=face):
                    step = put(self._advance(1.1, 2.6), name, face, "show")
                    script.calls += [step] * (challenged == name)
                case Bet(name=name, points=points):
                    script.add(self._advance(1.1, 3), "bet", name, points, owner=name)
                case Fold(name=name):
                    script.add(self._advance(1.1, 3), "fold", name, owner=name)
                case Challenge(name=name) if item.is_typed:
                    script.add(self._advance(0.3, 1), "challenge", name, owner=name)
                case Challenge(name=name):
                    challenged = name
                case events.Shuffle():
                    script.add(self._advance(0.5, 1), "shuffle")
        self._advance(2, 4)
        for name in self._rng.sample(sorted(counts), len(counts)):
            time = self._advance(0.1, 0.5)
            for index in range(counts[name]):
                script.add(time, "take", f"{name}{self._hand_count}-{index}", role="sweep", owner=name)

    def _advance(self, min_seconds: float, max_seconds: float) -> float:
        self._time += self._rng.uniform(min_seconds, max_seconds)
        return self._time


def _format_header(table: Table) -> list[str]:
    assert table.dealer
    names = [table.dealer, *table.players]
    rules = table.rules.kyutenhan if table.game is Game.KYUTENHAN else table.rules.toppan
    header = [
        f"game {table.game}",
        " ".join(["people", *names]),
        " ".join(["rules", *(f"{key}={value}" for key, value in rules.model_dump(exclude_none=True).items())]),
        " ".join(["stacks", *(f"{name}={table.get_points(name)}" for name in names)]),
    ]
    return header + ([f"bank {table.reign.bank}"] if table.reign else [])
