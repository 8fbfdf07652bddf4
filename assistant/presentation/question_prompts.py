"""The referee's questions as prompts."""

from dataclasses import replace
from functools import partial

from assistant.night.events import Misdeal
from assistant.presentation.i18n import format_piece, format_sentence, tr
from assistant.presentation.prompt import ESCAPE, Action, Prompt
from assistant.presentation.session import Session
from assistant.referee.questions import Answer, AnswerKind, Question, QuestionKind

# Never Enter or a digit: a dealer who is typing bets must not answer by accident. No piece uses the first eight.
ANSWER_KEYS = "YUIOLBVGHJKM"
# These keys never move to another answer, so that one that is pressed late cannot mean something else.
_FIXED_KEYS = {AnswerKind.YES: "Y", AnswerKind.NO: "N", AnswerKind.PAY_AS_SHOWN: "P"}
_KINDS_ANSWERED_BY_ENTRY = (QuestionKind.ANTES, QuestionKind.BET, QuestionKind.CAMERA_MOVED)


def format_question(question: Question) -> str:
    return format_sentence(question.kind, question.values)


def create_question_prompt(session: Session, question: Question, base_prompt: Prompt) -> Prompt:
    """Return the prompt for `question`. If a normal entry can answer it, the actions of `base_prompt` are kept."""
    keys = iter(ANSWER_KEYS)
    actions = [
        Action(tr("Later"), ESCAPE, partial(session.postpone_question, question)),
        *(
            _create_answer_action(session, answer, _FIXED_KEYS.get(answer.kind) or next(keys, ""))
            for answer in question.answers
            if answer.kind is not AnswerKind.FOLDED  # the bet prompt offers it
        ),
    ]
    if session.get_spectator_actions:
        pass
    elif question.kind is QuestionKind.CAMERA_MOVED:
        actions.append(Action(tr("Camera…"), next(keys), partial(session.open_dialog, "camera")))
    elif session.table.hand:
        actions.append(session.create_action(tr("Misdeal"), "", Misdeal()))
        actions += [Action(tr("Correct"), "E", session.begin_correction)] * (question.kind is QuestionKind.CONFIRMATION)
    if question.kind in _KINDS_ANSWERED_BY_ENTRY:
        entry_actions = [
            action for action in base_prompt.actions if action.callback != session.settle_hand and action.key != "W"
        ]
        return replace(base_prompt, detail="", actions=(*actions, *entry_actions), tone="question")
    answers_by_name = {answer.label: answer for answer in question.answers if answer.kind is AnswerKind.PERSON}
    return Prompt(
        format_question(question),
        actions=tuple(actions),
        piece_handler=partial(Answer, AnswerKind.PIECE) if question.takes_piece else None,
        turn=question.name or None,
        targets=tuple(answers_by_name),
        on_target_click=lambda name: session.answer_question(answers_by_name[name]),
        tone="question",
    )


def _create_answer_action(session: Session, answer: Answer, key: str) -> Action:
    piece = answer.label if answer.kind is AnswerKind.PIECE else None
    label = answer.label if answer.kind is AnswerKind.PERSON else tr(answer.kind, label=answer.label)
    return Action(format_piece(piece) if piece else label, key, partial(session.answer_question, answer), piece=piece)
