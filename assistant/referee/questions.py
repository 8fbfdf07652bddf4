"""What the referee asks a person, and the choice of the question that best separates the outcomes."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING

from assistant.errors import IllegalError
from assistant.night.events import Dora, Event, Settle, Shuffle
from assistant.night.table import Table
from assistant.referee.config import DecoderConfig
from assistant.referee.decoder import Decoding, Hypothesis
from assistant.referee.evidence import Subject, Topic
from assistant.referee.outcomes import get_judged_holdings, is_move_missing
from assistant.referee.showdown import FOLDED
from assistant.rules.game import Game
from assistant.rules.hand import Hand
from assistant.rules.moves import Challenge, Fold, Hit, Show
from assistant.rules.notation import parse_piece
from assistant.vision.observation import UNREAD

if TYPE_CHECKING:
    from assistant.vision.recognition.types import Array


class QuestionKind(StrEnum):
    """Each value is a template with `name`, `piece`, `count` and `cause`, and is the key of its translation."""

    FACE = "Which piece does {name} have here?"
    OWNER = "Whose piece is this {piece}?"
    COUNTED = "Is this {piece} in {name}'s hand?"
    ILLEGAL = "{name} has a {piece}, but {cause}. Is it in the hand?"
    HIDDEN = "What was {name}'s hidden piece?"
    UP_CARD = "Which card did {name} deal face up?"
    ORDER = "Which piece was {name}'s hit number {count}?"
    CHALLENGED = "Did the dealer challenge {name}?"
    CALLED_AT = "How many tiles did the dealer hold when {name} was called?"
    NEXT_CHALLENGE = "Too few challenges were seen. Who else was challenged?"
    BET = "What did {name} bet?"
    UNSEEN = "The camera could not see all of {name}'s pieces. Is one missing?"
    CONFIRMATION = "The camera cannot vouch for this hand. Is it right as shown?"
    INDICATOR = "Which tile is the dora indicator?"
    SHUFFLE = "A hand has begun, but a shuffle was due."
    ANTES = "A hand has been dealt. Enter the antes."
    LATE_ANTES = "Are these antes for the hand that was just cleared away?"
    CAMERA_MOVED = "The camera has moved. Put it back, or set up the table again."


class AnswerKind(StrEnum):
    """Each value is a template with `label`."""

    PIECE = "{label}"  # drawn as a piece
    PERSON = "It is {label}"
    COUNT = "It held {label}"
    YES = "Yes"
    NO = "No"
    IGNORE = "Ignore it"
    NOT_SHOWN = "It was not shown"
    NOT_CALLED = "Not called"
    FOLDED = "Folded"
    SHUFFLED = "We did shuffle"
    PAY_AS_SHOWN = "Pay as shown"


@dataclass(frozen=True, slots=True)
class Answer:
    """Choosing it stores `value` as a fact about `subject`, and enters `events` as keys."""

    kind: AnswerKind
    label: str = ""
    subject: Subject | None = None
    value: str = ""
    events: tuple[Event, ...] = ()


_KINDS_THAT_TAKE_A_PIECE = (
    QuestionKind.FACE,
    QuestionKind.HIDDEN,
    QuestionKind.UP_CARD,
    QuestionKind.UNSEEN,
    QuestionKind.INDICATOR,
)


@dataclass(frozen=True, slots=True)
class Question:
    """The likeliest answer is first. Misdeal and correcting the hand are always possible, and are not listed."""

    kind: QuestionKind
    subject: Subject | None = None
    name: str = ""
    piece: str = field(default="", compare=False)
    answers: tuple[Answer, ...] = field(default=(), compare=False)
    cause: IllegalError | None = field(default=None, compare=False)
    crop: Array | None = field(default=None, repr=False, compare=False)

    @property
    def takes_piece(self) -> bool:
        """Whether any piece may be typed in reply, as `Answer(AnswerKind.PIECE, face)`."""
        return self.kind in _KINDS_THAT_TAKE_A_PIECE

    @property
    def values(self) -> dict[str, object]:
        count = self.subject.index + 1 if self.subject else 0
        return {"name": self.name, "piece": self.piece, "count": count, "cause": self.cause}

    def __str__(self) -> str:
        return self.kind.format(**self.values)


CONFIRMATION = Question(QuestionKind.CONFIRMATION, Subject(Topic.CONFIRMATION))
CAMERA_MOVED = Question(QuestionKind.CAMERA_MOVED)
SHUFFLE = Question(QuestionKind.SHUFFLE, answers=(Answer(AnswerKind.SHUFFLED, events=(Shuffle(),)),))
ANTES = Question(QuestionKind.ANTES, answers=(Answer(AnswerKind.IGNORE, "", Subject(Topic.LATE_ANTES)),))
LATE_ANTES = Question(
    QuestionKind.LATE_ANTES,
    answers=(
        Answer(AnswerKind.YES, "", Subject(Topic.LATE_ANTES), "yes"),
        Answer(AnswerKind.NO, "", Subject(Topic.LATE_ANTES)),
    ),
)


def complete_question(question: Question, table: Table, get_crop: Callable[[int], Array | None]) -> Question:
    """Add the picture of the piece concerned, and the answer that overrides the question if the hand can be paid."""
    if question.subject and question.subject.topic in (Topic.FACE, Topic.OWNER):
        question = replace(question, crop=get_crop(question.subject.index))
    if table.hand and not table.hand.result:
        return question
    override = Answer(AnswerKind.PAY_AS_SHOWN, "", Subject(Topic.CONFIRMATION), "final", (Settle(),) * bool(table.hand))
    return replace(question, answers=(*question.answers, override))


def resolve_answer(question: Question, answer: Answer, game: Game) -> Answer:
    """Return `answer` with the fact or the key that it stands for, if it is a piece that was typed freely."""
    if answer.subject or answer.events or answer.kind is not AnswerKind.PIECE:
        return answer
    face = parse_piece(game, answer.label).name
    match question.kind:
        case QuestionKind.FACE:
            return replace(answer, subject=question.subject, value=face)
        case QuestionKind.INDICATOR:
            return replace(answer, events=(Dora(piece=face, instead=bool(question.piece)),))
        case QuestionKind.HIDDEN:
            return replace(answer, events=(Show(name=question.name, piece=face),))
    return replace(answer, events=(Hit(name=question.name, piece=face),))


def _find_error(hand: Hand, move: Hit) -> IllegalError | None:
    try:
        hand.play(move)
    except IllegalError as error:
        return error
    return None


def choose_question(decoding: Decoding, config: DecoderConfig) -> Question | None:
    """Return None if every hypothesis has one outcome, and no well-seen piece is left out by all of them."""
    hypotheses, facts = decoding.hypotheses, decoding.evidence.facts
    if not hypotheses:
        return replace(CONFIRMATION, cause=decoding.error)
    best = hypotheses[0]
    for holding in get_judged_holdings(best.hand):
        for void in best.seats[holding.name].voids:
            piece, subject = decoding.pieces[void.piece.id], Subject(Topic.OWNER, index=void.piece.id)
            is_suspect = piece.void_cost - piece.count_cost >= config.margin and subject not in facts
            if is_suspect and not any(_extract_features(hypothesis)[subject] for hypothesis in hypotheses):
                cause = (
                    _find_error(best.hand, Hit(name=holding.name, piece=piece.face))
                    if not piece.is_hidden_candidate
                    else None
                )
                answers = (Answer(AnswerKind.NO, "", subject), Answer(AnswerKind.YES, "", subject, holding.name))
                kind = QuestionKind.ILLEGAL if cause else QuestionKind.COUNTED
                return Question(kind, subject, holding.name, piece.face, answers, cause)
    # If only irregular play completes the hand, ask for what the plain reading of the evidence lacks.
    plain = next((hypothesis for hypothesis in hypotheses if is_move_missing(hypothesis.outcome)), None)
    is_plainly_incomplete = plain and plain.cost - plain.incomplete_cost < best.cost - config.ambiguous
    if plain and is_plainly_incomplete and isinstance(plain.outcome, Subject) and plain.outcome not in facts:
        return _create_question(plain.outcome, [], replace(decoding, hypotheses=[plain]))
    if len({hypothesis.outcome for hypothesis in hypotheses}) > 1:
        features = [_extract_features(hypothesis) for hypothesis in hypotheses]
        weights = [math.exp(best.cost - hypothesis.cost) for hypothesis in hypotheses]
        subjects = dict.fromkeys(subject for row in features for subject in row if subject not in facts)
        columns = {subject: [row.get(subject) for row in features] for subject in subjects}
        # Every answer must describe a hypothesis, so a subject that some of them lack is not asked about.
        columns = {
            s: row
            for s, row in columns.items()
            if not {None, UNREAD} & set(row) or (s.topic is Topic.FACE and None not in row)
        }
        columns = {s: row for s, row in columns.items() if len(set(row)) > 1}
        if columns:
            outcomes = [hypothesis.outcome for hypothesis in hypotheses]
            subject = min(columns, key=lambda s: round(_compute_entropy(columns[s], outcomes, weights), 6))
            return _create_question(
                subject, [value for value in dict.fromkeys(columns[subject]) if value is not None], decoding
            )
    missing = next((hypothesis for hypothesis in hypotheses if isinstance(hypothesis.outcome, Subject)), None)
    if missing and isinstance(missing.outcome, Subject):
        return _create_question(missing.outcome, [], replace(decoding, hypotheses=[missing]))
    is_decided = decoding.is_exhaustive and all(hypothesis.outcome == best.outcome for hypothesis in hypotheses)
    return None if is_decided else CONFIRMATION


def _extract_features(hypothesis: Hypothesis) -> dict[Subject, str]:
    """Return the value that `hypothesis` gives to each fact that a person could check, most direct first."""
    features: dict[Subject, str] = {}
    for name, seat in hypothesis.seats.items():
        for assignment in filter(None, (seat.hidden, *seat.hits)):
            features[Subject(Topic.FACE, index=assignment.piece.id)] = assignment.face
            features[Subject(Topic.OWNER, index=assignment.piece.id)] = name
        for void in seat.voids:
            features[Subject(Topic.FACE, index=void.piece.id)] = features[Subject(Topic.OWNER, index=void.piece.id)] = (
                ""
            )
    calls, roles, is_card_game = {}, {}, hypothesis.hand.shoe.game is Game.KYUTENHAN
    for player in hypothesis.hand.players:
        piece_count = min(player.called_at or 0, 1) if is_card_game else player.called_at or 0
        calls[Subject(Topic.CALL, player.name)] = str(FOLDED if player.is_folded else piece_count)
    for name, seat in hypothesis.seats.items():
        roles[Subject(Topic.HIDDEN, name)] = str(seat.hidden.piece.id) if seat.hidden else ""
        roles |= {Subject(Topic.ORDER, name, index): hit.face for index, hit in enumerate(seat.hits)}
    # In Toppan, whether a player is called follows from the tiles.
    return features | calls | roles if is_card_game else features | roles | calls


def _compute_entropy(answers: Iterable[Hashable], outcomes: Iterable[Hashable], weights: Iterable[float]) -> float:
    """Return the entropy of the outcome given the answer, times the total weight."""
    joint: dict[Hashable, dict[Hashable, float]] = defaultdict(lambda: defaultdict(float))
    for answer, outcome, weight in zip(answers, outcomes, weights, strict=True):
        joint[answer][outcome] += weight
    return sum(weight * math.log(sum(row.values()) / weight) for row in joint.values() for weight in row.values())


def _is_challenge_assumed(name: str, decoding: Decoding) -> bool:
    """Return True if nobody has said that the Kyūtenhan player `name` was challenged."""
    is_typed = any(key.event == Challenge(name=name) for key in decoding.evidence.keys)
    is_answered = Subject(Topic.CALL, name) in decoding.evidence.facts
    return decoding.hypotheses[0].hand.shoe.game is Game.KYUTENHAN and not (is_typed or is_answered)


def _create_question(subject: Subject, values: list[str], decoding: Decoding) -> Question:
    """`values` are the facts that the hypotheses give to `subject`, likeliest first."""
    hand, name = decoding.hypotheses[0].hand, subject.name

    def create_question(kind: QuestionKind, *answers: tuple[AnswerKind, str, str], piece: str = "") -> Question:
        return Question(
            kind, subject, name, piece, tuple(Answer(kind, label, subject, value) for kind, label, value in answers)
        )

    def create_piece_answers() -> list[tuple[AnswerKind, str, str]]:
        return [(AnswerKind.PIECE, decoding.pieces[int(value)].face, value) for value in values if value]

    match subject.topic:
        case Topic.FACE | Topic.OWNER:
            piece = decoding.pieces[subject.index]
            name, subject = piece.owners[0], Subject(Topic.OWNER, index=piece.id)
            if len(piece.face_costs) > 1 or piece.face == UNREAD:
                face_subject = Subject(Topic.FACE, index=piece.id)
                legal_faces = (_extract_features(hypothesis).get(face_subject) for hypothesis in decoding.hypotheses)
                faces = [face for face in dict.fromkeys(legal_faces) if face and face != UNREAD]
                answers = (
                    *(Answer(AnswerKind.PIECE, face, face_subject, face) for face in faces),
                    Answer(AnswerKind.IGNORE, "", subject),
                )
                return Question(QuestionKind.FACE, face_subject, name, answers=answers)
            if len(piece.owner_costs) > 1:
                owners = [
                    (AnswerKind.PERSON, owner, owner)
                    for owner in sorted(piece.owner_costs, key=piece.owner_costs.__getitem__)
                ]
                return create_question(QuestionKind.OWNER, *owners, (AnswerKind.IGNORE, "", ""), piece=piece.face)
            yes_no = [(AnswerKind.YES, "", name), (AnswerKind.NO, "", "")][:: 1 if values[0] else -1]
            return create_question(QuestionKind.COUNTED, *yes_no, piece=piece.face)
        case Topic.HIDDEN if not values and _is_challenge_assumed(name, decoding):
            return _create_question(Subject(Topic.CALL, name), ["1", "0"], decoding)
        case Topic.HIDDEN:
            not_shown = [(AnswerKind.NOT_SHOWN, "", "")] * ("" in values)
            return create_question(QuestionKind.HIDDEN, *create_piece_answers(), *not_shown)
        case Topic.ORDER:
            return create_question(QuestionKind.ORDER, *((AnswerKind.PIECE, face, face) for face in values))
        case Topic.CALL if hand.shoe.game is Game.KYUTENHAN:
            return create_question(
                QuestionKind.CHALLENGED,
                *((AnswerKind.NO if value == "0" else AnswerKind.YES, "", value) for value in values),
            )
        case Topic.CALL if str(FOLDED) not in values:
            counts = dict.fromkeys([*values, *map(str, range(len(hand.dealer.pieces), 0, -1))])
            return create_question(
                QuestionKind.CALLED_AT,
                *((AnswerKind.NOT_CALLED if count == "0" else AnswerKind.COUNT, count, count) for count in counts),
            )
        case Topic.CALL | Topic.BET:
            can_fold = hand.shoe.game is Game.TOPPAN and len(hand.get_holding(name).pieces) == 1
            fold = Answer(AnswerKind.FOLDED, events=(Fold(name=name),))
            return Question(QuestionKind.BET, Subject(Topic.BET, name), name, answers=(fold,) * can_fold)
        case Topic.NEXT_CHALLENGE:
            players = sorted(
                (player for player in hand.players if not player.called_at), key=lambda player: player.is_hidden
            )
            answers = tuple(Answer(AnswerKind.PERSON, p.name, events=(Challenge(name=p.name),)) for p in players)
            return Question(QuestionKind.NEXT_CHALLENGE, subject, answers=answers)
        case Topic.UNSEEN:
            return create_question(QuestionKind.UNSEEN, (AnswerKind.NO, "", "none"))
    return create_question(QuestionKind.UP_CARD)
