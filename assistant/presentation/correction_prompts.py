"""Prompts for correcting the current hand."""

from dataclasses import replace
from functools import partial

from assistant.night import events as e
from assistant.presentation.entry_formatting import format_event
from assistant.presentation.i18n import tr
from assistant.presentation.prompt import ESCAPE, LEFT, RIGHT, TAB, Action, AmountInput, Draft, Mode, Prompt
from assistant.presentation.session import Session
from assistant.rules.hand import Hand
from assistant.rules.moves import Bet, Hit, Move, Show
from assistant.rules.piece import UNKNOWN


def create_back_action(session: Session) -> Action:
    return Action(tr("Back"), ESCAPE, partial(session.set_draft, Draft()))


def create_missed_piece_action(session: Session) -> Action:
    return Action(tr("Missed piece"), TAB, session.begin_missed_piece)


def create_correction_prompt(session: Session, hand: Hand) -> Prompt:
    """The antes precede the first move, at negative values of `move_index`."""
    table = session.table
    entries = [*(e.Ante(name=name, points=table.antes.get(name, 0)) for name in table.players), *hand.moves]
    index = (session.draft.move_index + len(table.players)) % len(entries)
    entry, move_index = entries[index], index - len(table.players)
    prompt = Prompt(
        tr("Correct: {entry}", entry=format_event(entry)),
        tr("Enter what it should be. ← → choose another entry."),
        (
            Action("←", LEFT, partial(session.set_draft, Draft(Mode.CORRECT, move_index=move_index - 1))),
            Action("→", RIGHT, partial(session.set_draft, Draft(Mode.CORRECT, move_index=move_index + 1))),
            create_back_action(session),
        ),
        turn=entry.name,
        move_index=move_index,
        tone="question",
    )
    if isinstance(entry, e.Ante):
        return _create_ante_correction_prompt(session, entry, prompt)

    def create_revision(*replacements: Move) -> e.Revise:
        return e.Revise(moves=(*hand.moves[:move_index], *replacements, *hand.moves[move_index + 1 :]))

    prompt = replace(prompt, actions=(*prompt.actions, session.create_action(tr("Remove"), "X", create_revision())))
    if isinstance(entry, Hit | Show):
        return replace(prompt, piece_handler=lambda piece: create_revision(entry.model_copy(update={"piece": piece})))
    if isinstance(entry, Bet):
        points = session.get_typed_amount(table.get_default_bet(entry.name) if entry.points == "?" else entry.points)
        bet = create_revision(Bet(name=entry.name, points=points))
        actions = (*prompt.actions, session.create_action(tr("Bet {points}", points=points), "", bet, is_primary=True))
        return replace(
            prompt, actions=actions, amount=AmountInput(points, *hand.get_bet_range(entry.name), hand.table_ante)
        )
    return prompt


def _create_ante_correction_prompt(session: Session, ante: e.Ante, prompt: Prompt) -> Prompt:
    table, name = session.table, ante.name
    points = session.get_typed_amount(ante.points or table.get_default_ante(name))
    sit_out_action = session.create_action(tr("{name} sits out", name=name), "X", e.Restake(name=name, points=0))
    ante_action = session.create_action(
        tr("Ante {points}", points=points), "", e.Restake(name=name, points=points), is_primary=True
    )
    amount = AmountInput(points, table.ante, table.get_max_ante(name), table.ante)
    return replace(prompt, actions=(*prompt.actions, *[sit_out_action] * bool(ante.points), ante_action), amount=amount)


def create_missed_piece_prompt(session: Session, hand: Hand) -> Prompt:
    """Prompt for a missed face-up piece, which is inserted at the last legal move index."""
    names = [holding.name for holding in (*hand.players_in_turn_order, hand.dealer)]
    name = session.get_target(names, hand.turn)

    def create_insertion(move_index: int, piece: str) -> e.Event:
        hit = Hit(name=name, piece=piece)
        return (
            e.Revise(moves=(*hand.moves[:move_index], hit, *hand.moves[move_index:]))
            if hand.moves[move_index:]
            else hit
        )

    move_indices = reversed(range(len(hand.moves) + 1))
    # If no index is legal, appending produces the error message.
    move_index = next(
        (
            move_index
            for move_index in move_indices
            if session.night.is_legal(create_insertion(move_index, UNKNOWN.name))
        ),
        len(hand.moves),
    )
    return Prompt(
        tr("Which piece of {name}'s was missed?", name=name),
        tr("Click the seat, or choose it with ← →."),
        (create_back_action(session),),
        piece_handler=partial(create_insertion, move_index),
        turn=name,
        targets=tuple(names),
        target=name,
        tone="question",
    )


def create_dora_correction_prompt(session: Session) -> Prompt:
    return Prompt(
        tr("Which tile is the dora indicator?"),
        actions=(create_back_action(session),),
        piece_handler=lambda piece: e.Dora(piece=piece, instead=True),
        tone="question",
    )


def find_move_index(hand: Hand, name: str, piece_index: int) -> int | None:
    """Return the index of the move that revealed piece `piece_index` of `name`, or None if it is hidden."""
    hit_indices = [index for index, move in enumerate(hand.moves) if isinstance(move, Hit) and move.name == name]
    show_indices = [index for index, move in enumerate(hand.moves) if isinstance(move, Show) and move.name == name]
    face_down_count = len(hand.get_holding(name).pieces) - len(hit_indices)
    return (
        hit_indices[piece_index - face_down_count] if piece_index >= face_down_count else next(iter(show_indices), None)
    )
