"""A night with nobody at the laptop: keys are typed at their recorded times, and an oracle answers the questions."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from assistant.errors import IllegalError, InputError
from assistant.night.events import Ante, Void
from assistant.night.key_file import TimedEvent
from assistant.night.table import PlayedHand
from assistant.referee.questions import AnswerKind, Question, QuestionKind
from assistant.referee.referee import Referee
from assistant.referee.routing import IMMEDIATE_EVENTS
from assistant.replay.answer_oracle import answer_question
from assistant.rules.moves import Bet, Fold, Move
from assistant.rules.record import Record
from assistant.vision.observation import Observation

MAX_ANSWER_COUNT = 40  # per hand
RETYPE_SECONDS = 8  # an ante that follows another this soon is for the same hand


@dataclass(frozen=True, slots=True)
class RefereedHand:
    """A hand that is final and stored, with the questions that it raised. A void hand has no record."""

    hand: PlayedHand
    questions: tuple[Question, ...]


class Replay:
    """A question stays open until the next hand's first key, as late as a person could leave it.

    It is then answered from `load_true_hand(number)`. Without that, the hand is void.
    """

    def __init__(
        self, referee: Referee, keys: Iterable[TimedEvent], load_true_hand: Callable[[int], Record] | None = None
    ) -> None:
        self.referee, self._load_true_hand = referee, load_true_hand
        self._keys = iter(keys)
        self._next_key = next(self._keys, None)
        self._reported_count = referee.table.hands_played
        self._questions: dict[int, list[Question]] = defaultdict(list)
        self._seen_faces: Counter[str] = Counter()
        self._ante_time = -math.inf

    @property
    def seen_faces(self) -> tuple[str, ...]:
        """The faces that were entered, each as often as it was seen between two shuffles."""
        return tuple((self._seen_faces | Counter(self.referee.table.shoe.seen)).elements())

    def step(self, observation: Observation) -> Iterator[RefereedHand]:
        """Type the keys that are due, and then show `observation`. Yield each hand as soon as it is final."""
        while self._next_key and self._next_key.time <= observation.time:
            key, self._next_key = self._next_key, next(self._keys, None)
            yield from self.type_key(key)
        self.referee.observe(observation)
        yield from self._report_hands()

    def finish(self) -> Iterator[RefereedHand]:
        """End the recording. If keys remain, it was cut short, and its last hand stays open in the night."""
        if is_complete := self._next_key is None:
            yield from self._end_unseen_hand()
        for _ in range(MAX_ANSWER_COUNT) if is_complete or not self.referee.table.hand else ():
            self.referee.conclude()
            if not (is_complete and self.referee.question):
                break
            yield from self.resolve_questions()
        yield from self._report_hands()

    def type_key(self, key: TimedEvent) -> Iterator[RefereedHand]:
        referee, event = self.referee, key.event
        is_retyped_ante = isinstance(event, Ante) and key.time - self._ante_time < RETYPE_SECONDS
        if not (isinstance(event, Move | IMMEDIATE_EVENTS) or is_retyped_ante):
            yield from self._end_unseen_hand()
        self._ante_time = key.time if isinstance(event, Ante) else -math.inf
        yield from self._report_hands()
        try:
            referee.enter(event, time=key.time)
            for notice in referee.take_notices():
                if isinstance(notice, InputError):
                    raise notice
        except IllegalError as error:
            raise IllegalError("the key at {time} s: {cause}", time=key.time, cause=error) from error
        # A bet that is missing may still be typed after the next hand's antes.
        is_bet_awaited = referee.question and referee.question.kind is QuestionKind.BET
        blocking_types = Bet | Fold if is_bet_awaited else object
        is_hand_waiting = referee.table.hand or referee.final_hand_count < referee.table.hands_played
        if is_hand_waiting and any(isinstance(waiting, blocking_types) for waiting in referee.waiting_events):
            yield from self.resolve_questions()

    def _end_unseen_hand(self) -> Iterator[RefereedHand]:
        """End a hand that has all its antes, if the camera has not entered its deal."""
        referee, table = self.referee, self.referee.table
        if not table.hand and table.antes and all(name in table.antes for name in table.players):
            referee.imply_deal()
            yield from self.resolve_questions()

    def resolve_questions(self) -> Iterator[RefereedHand]:
        referee, number = self.referee, self._get_hand_number()
        for _ in range(MAX_ANSWER_COUNT):
            yield from self._report_hands()
            if not referee.question or self._get_hand_number() != number:
                return
            if not self._load_true_hand:
                break
            try:
                answer_question(referee, referee.question, self._load_true_hand(number))
            except IllegalError:
                break
        if not referee.question:
            return
        override = next((answer for answer in referee.question.answers if answer.kind is AnswerKind.PAY_AS_SHOWN), None)
        if override and number <= referee.table.hands_played:  # it was paid before the question arose
            referee.answer(override)
        else:
            referee.enter(Void())
        yield from self._report_hands()

    def _get_hand_number(self) -> int:
        """Return the number of the hand that the open question concerns."""
        return self.referee.final_hand_count + 1

    def _report_hands(self) -> Iterator[RefereedHand]:
        referee = self.referee
        while self._reported_count < referee.final_hand_count:
            self._reported_count += 1
            hand = referee.night.get_hand(self._reported_count)
            self._seen_faces |= Counter(referee.table.shoe.seen) | Counter(
                hand.record.play_hand().shoe.seen if hand.record else ()
            )
            yield RefereedHand(hand, tuple(self._questions.pop(hand.number, ())))
        if referee.question and referee.question not in (asked := self._questions[self._get_hand_number()]):
            asked.append(referee.question)
