"""Running a scenario through the product's tracker, referee and night. Nobody answers questions."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import override

from assistant.errors import InputError, StorageError
from assistant.night.events import Event, Revise
from assistant.night.night import Night
from assistant.night.store import Store
from assistant.referee.questions import Question
from assistant.referee.referee import Referee
from assistant.replay.camera import FRAME_SECONDS, ScenarioCamera
from assistant.replay.scenario import Arm, Correction, Outage, Put, Reread, Scenario, Take

RETRY_SECONDS = 6.0  # for a key that is refused
TAIL_SECONDS = 8.0
IDLE_SECONDS = 15.0  # longer pauses between steps are skipped


@dataclass(frozen=True, slots=True)
class ScenarioResult:
    """`paid` holds the `net` of each stored hand. `asked` holds every question that was open at some time."""

    paid: list[dict[str, int]]
    question: Question | None
    asked: list[Question]

    def classify(self, expected: list[dict[str, int]]) -> str:
        """Return right, asked, wrong or stuck."""
        if self.question:
            return "asked"
        return "right" if self.paid == expected else "stuck" if self.paid == expected[: len(self.paid)] else "wrong"


class _FailingStore(Store):
    is_full = False

    @override
    def begin_writing(self) -> None:
        if self.is_full:
            raise StorageError("{path}: the disk is full; free some space and enter it again", path=self.path)
        super().begin_writing()


def run_scenario(
    scenario: Scenario, store: Store | None = None, create_referee: Callable[[Night], Referee] = Referee
) -> ScenarioResult:
    """The night is kept in `store`, or in memory."""
    store = store or _FailingStore(None, is_writable=True)
    night, camera = Night(store=store), ScenarioCamera(scenario)
    night.enter(*scenario.setup)
    referee, asked = create_referee(night), dict[Question, None]()
    steps, keys = deque(scenario.steps), deque[tuple[float, Correction | Event]]()
    end_time = (steps[-1][0] if steps else 0) + TAIL_SECONDS
    time = reopen_time = full_until_time = active_until_time = 0.0
    while (time := round(time + FRAME_SECONDS, 1)) < max(end_time, reopen_time + TAIL_SECONDS * bool(reopen_time)):
        if steps and time > active_until_time + IDLE_SECONDS:
            time = max(time, round(steps[0][0] - 1, 1))
        while steps and steps[0][0] <= time:
            action = steps.popleft()[1]
            active_until_time = max(
                active_until_time, time + (action.seconds if isinstance(action, Arm | Outage) else 0)
            )
            if isinstance(action, Outage) and action.kind == "reopen":
                reopen_time, night = time + action.seconds, Night(store=store)
                referee = create_referee(night)
                camera.restart(reopen_time)
            elif isinstance(action, Outage):
                full_until_time = time + action.seconds
            elif isinstance(action, Put | Take | Reread | Arm):
                camera.apply_action(time, action)
            else:
                keys.append((max(time, reopen_time), action))
        if time < reopen_time:
            continue
        if isinstance(store, _FailingStore):
            store.is_full = time < full_until_time
        with suppress(StorageError):
            referee.observe(camera.observe(time))
        while keys and (_type_key(referee, keys[0][1]) or time - keys[0][0] > RETRY_SECONDS):
            keys.popleft()
        if referee.question:
            asked[referee.question] = None
    return ScenarioResult([hand.settlement.net for hand in night.get_hands()], referee.question, list(asked))


def _type_key(referee: Referee, key: Correction | Event) -> bool:
    """Return False if the key was refused and should be typed again."""
    try:
        if not isinstance(key, Correction):
            referee.enter(key)
        elif key.kind == "redo":
            referee.redo()
        elif key.kind == "undo" and (referee.waiting_events or next(referee.night.iter_entries()).id > 1):
            referee.undo()
        elif key.kind == "remove_last" and (hand := referee.table.hand):
            referee.enter(Revise(moves=hand.moves[:-1]))
    except InputError as error:
        return isinstance(key, Correction) and not isinstance(error, StorageError)
    return True
