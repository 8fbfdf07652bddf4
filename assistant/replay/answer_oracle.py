"""A stand-in for the person at the laptop. It knows the true hand, and answers only the question that was asked."""

from collections import Counter

from assistant.errors import IllegalError
from assistant.night.events import Revise
from assistant.referee.questions import Answer, AnswerKind, Question, QuestionKind
from assistant.referee.referee import Referee
from assistant.rules.game import Game
from assistant.rules.hand import Hand, Holding
from assistant.rules.moves import Bet, Show
from assistant.rules.piece import UNKNOWN, Piece
from assistant.rules.record import Record, ToppanRecord


def answer_question(referee: Referee, question: Question, truth: Record) -> None:
    """Raises `IllegalError` if no answer that the window offers is true."""
    true_hand, table = truth.play_hand(), referee.table
    shown_hand = table.hand or (table.last_hand and table.last_hand.record and table.last_hand.record.play_hand())
    if question.kind is QuestionKind.BET and (bet := true_hand.get_holding(question.name).bet):
        referee.enter(Bet(name=question.name, points=bet))
    elif question.kind is QuestionKind.CONFIRMATION and table.hand and _get_net(table.hand) != _get_net(true_hand):
        # The answer is no, and the window then asks the person to correct the hand.
        moves = [move for move in true_hand.moves if not isinstance(move, Show) or _is_shown(true_hand, move.name)]
        referee.enter(Revise(moves=tuple(moves)))
    elif question.kind is QuestionKind.INDICATOR and isinstance(truth, ToppanRecord):
        referee.answer(Answer(AnswerKind.PIECE, truth.dora_indicator))
    else:
        referee.answer(_choose_answer(question, true_hand, shown_hand or true_hand))


def _get_net(hand: Hand) -> dict[str, int] | None:
    return hand.result.net if hand.result else None


def _is_shown(hand: Hand, name: str) -> bool:
    return hand.shoe.game is Game.TOPPAN or bool(hand.get_holding(name).called_at)


def _choose_answer(question: Question, true_hand: Hand, shown_hand: Hand) -> Answer:
    def choose(kind: AnswerKind, label: str | None = None) -> Answer:
        """Return the offered answer, or a freely typed piece."""
        for answer in question.answers:
            if answer.kind is kind and label in (None, answer.label):
                return answer
        if kind is AnswerKind.PIECE and label and question.takes_piece:
            return Answer(kind, label)
        raise IllegalError("no offered answer is true: {question}", question=str(question))

    match question.kind:
        case QuestionKind.SHUFFLE | QuestionKind.CONFIRMATION | QuestionKind.BET:
            return choose(
                {QuestionKind.SHUFFLE: AnswerKind.SHUFFLED, QuestionKind.BET: AnswerKind.FOLDED}.get(
                    question.kind, AnswerKind.PAY_AS_SHOWN
                )
            )
        case QuestionKind.LATE_ANTES:
            return choose(AnswerKind.YES)
        case QuestionKind.NEXT_CHALLENGE:
            names = (
                player.name
                for player in true_hand.players
                if player.called_at and not shown_hand.get_holding(player.name).called_at
            )
            return choose(AnswerKind.PERSON, next(names, ""))
        case QuestionKind.OWNER:
            owners = (answer.label for answer in question.answers if answer.kind is AnswerKind.PERSON)
            owner = next((name for name in owners if _holds(true_hand, shown_hand, name, question.piece)), None)
            return choose(AnswerKind.PERSON, owner) if owner else choose(AnswerKind.IGNORE)
        case QuestionKind.ANTES | QuestionKind.CAMERA_MOVED:
            return choose(AnswerKind.YES)
    true, shown = true_hand.get_holding(question.name), shown_hand.get_holding(question.name)
    missing = _find_missing_pieces(true, shown, with_hidden=_is_shown(true_hand, true.name) or true is true_hand.dealer)
    match question.kind:
        case QuestionKind.COUNTED | QuestionKind.ILLEGAL:
            return choose(AnswerKind.YES if _holds(true_hand, shown_hand, true.name, question.piece) else AnswerKind.NO)
        case QuestionKind.FACE:
            offered = [
                piece
                for piece in missing
                if any(answer.label in (piece.name, piece.rank) for answer in question.answers)
            ]
            return choose(AnswerKind.PIECE, (offered or missing)[0].name) if missing else choose(AnswerKind.IGNORE)
        case QuestionKind.UNSEEN:
            return choose(AnswerKind.PIECE, missing[0].name) if missing else choose(AnswerKind.NO)
        case QuestionKind.ORDER:
            hits = true.pieces[bool((true_hand.initial_hand or true_hand).get_holding(true.name).pieces) :]
            return choose(
                AnswerKind.PIECE,
                next((hit.name for hit in hits[question.subject.index if question.subject else 0 :]), ""),
            )
        case QuestionKind.CHALLENGED:
            return choose(AnswerKind.YES if true.called_at else AnswerKind.NO)
        case QuestionKind.CALLED_AT:
            return choose(AnswerKind.COUNT, str(true.called_at)) if true.called_at else choose(AnswerKind.NOT_CALLED)
    is_unshown = question.kind is QuestionKind.HIDDEN and not _is_shown(true_hand, true.name)
    return choose(AnswerKind.NOT_SHOWN) if is_unshown else choose(AnswerKind.PIECE, true.pieces[0].name)


def _holds(true_hand: Hand, shown_hand: Hand, name: str, face: str) -> bool:
    """Return True if `name` truly has `face`, and the screen does not show more copies than that."""
    true_count, shown_count = (
        sum(face in (piece.name, piece.rank) for piece in hand.get_holding(name).pieces)
        for hand in (true_hand, shown_hand)
    )
    return true_count >= max(1, shown_count)


def _find_missing_pieces(true: Holding, shown: Holding, *, with_hidden: bool) -> list[Piece]:
    """Return the true pieces that the screen lacks, hits first."""
    expected = Counter(true.pieces[1:]) + Counter(true.pieces[:1] if with_hidden else ())
    return list((expected - Counter(piece for piece in shown.pieces if piece is not UNKNOWN)).elements())
