"""Prompts during a hand. Their actions are derived from `Hand.legal_moves`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from assistant.night.events import ShowdownMove
from assistant.presentation.correction_prompts import (
    create_back_action,
    create_correction_prompt,
    create_missed_piece_action,
    create_missed_piece_prompt,
)
from assistant.presentation.i18n import format_amount, tr, translate
from assistant.presentation.prompt import ESCAPE, Action, AmountInput, Draft, Mode, Prompt
from assistant.presentation.session import Session
from assistant.referee.questions import QuestionKind
from assistant.rules.hand import UNKNOWN_BET, Hand, LegalMove, Phase
from assistant.rules.holding_summary import summarize_holding
from assistant.rules.kyutenhan.hand import KyutenhanHand
from assistant.rules.moves import Bet, Challenge, Fold, Hit, Show, Stand
from assistant.rules.toppan.hand import ToppanHand

# In seat order. None is a rank; the first eight, for Toppan, are no tile's suit either.
SEAT_KEYS = "YUIOVBNGLPMZ"
BET_KEYS = "QWERTYUIOX"  # 1 to 10 antes: the letters below the digits, except P, which is a suit
MAX_ONE_KEY_AMOUNT = 10


def create_hand_prompt(session: Session, hand: Hand) -> Prompt:
    mode, turn = session.draft.mode, hand.turn
    if mode is Mode.CORRECT:
        return create_correction_prompt(session, hand)
    if mode is Mode.ADD:
        return create_missed_piece_prompt(session, hand)
    if mode is Mode.PLAY and session.is_entering_showdown and (prompt := _create_showdown_prompt(session, hand)):
        return prompt
    if mode is Mode.PLAY and (bettor := _get_overdue_bettor(session, hand)):
        return _create_bet_prompt(session, hand, bettor)
    if not turn:
        return Prompt(tr("The hand is over. Pay as shown"), _format_caps(hand), _create_settle_actions(session, hand))
    if mode is Mode.SHOW and _get_names_with_move(hand, "show"):
        return _create_show_prompt(session, hand, turn, create_back_action(session))
    if hand.phase is Phase.SHOW:
        return _create_show_prompt(session, hand, turn, *_create_settle_actions(session, hand))
    if mode is Mode.PLAY and not session.is_camera_active and (exposed_name := _get_exposed_name(hand)):
        postpone_action = Action(tr("Later"), ESCAPE, partial(session.set_draft, Draft(Mode.SHOW_LATER)))
        return _create_show_prompt(session, hand, exposed_name, postpone_action)
    if (
        session.is_camera_active
        and mode is Mode.PLAY
        and not _is_bet_due(hand, turn)
        and (bettors := _get_names_with_move(hand, "bet"))
    ):
        return _create_next_bet_prompt(session, hand, turn, bettors[0])
    if hand.phase is Phase.UP_CARD:
        return Prompt(
            tr("{name} turns up the dealer's card", name=turn), piece_handler=partial(_create_hit, turn), turn=turn
        )
    if turn == hand.dealer.name:
        return _create_dealer_prompt(session, hand)
    return (
        _create_bet_prompt(session, hand, turn)
        if _is_bet_due(hand, turn)
        else _create_player_prompt(session, hand, turn)
    )


def _create_showdown_prompt(session: Session, hand: Hand) -> Prompt | None:
    """Return the prompt of showdown-only entry, or None where it equals that of full entry."""
    if isinstance(hand, KyutenhanHand):
        return None if hand.has_dealer_ten else _create_kyutenhan_showdown_prompt(session, hand)
    if hand.phase not in (Phase.PLAYERS, Phase.DEALER) or not (turn := hand.turn) or _get_exposed_name(hand):
        return None
    if _get_overdue_bettor(session, hand):
        return None
    if _is_bet_due(hand, turn):
        presets = _create_bet_presets(session, hand, turn, BET_KEYS)
        return replace(_create_bet_prompt(session, hand, turn), presets=presets)
    hint = tr("A number alone is a tile. Add Z for an honor; 0 and a suit is a red five.")
    if hand.get_holding(turn).is_hidden:
        headline = tr("{name}'s tiles, the hidden one first", name=turn)
        return Prompt(headline, hint, piece_handler=partial(_create_show, turn), turn=turn)
    if hand.phase is Phase.PLAYERS:
        return replace(_create_player_prompt(session, hand, turn), detail=hint)
    prompt, names = _create_dealer_prompt(session, hand), _get_names_with_move(hand, "challenge")
    if not names:
        return prompt
    call_all = session.create_action(
        tr("Call everyone"), "", *(Challenge(name=name) for name in names), is_primary=True
    )
    detail = tr("A seat's letter calls that player now.")
    return replace(prompt, detail=detail, actions=(call_all,), target=None, seat_keys=_get_seat_keys(session, names))


def _create_kyutenhan_showdown_prompt(session: Session, hand: KyutenhanHand) -> Prompt:
    """Ask for the dealer's cards, and then for each challenged player's seat, bet and cards."""
    challenged = [hand.get_holding(move.name) for move in hand.moves if isinstance(move, Challenge)]
    for player in challenged:
        if player.bet == UNKNOWN_BET:
            prompt = _create_bet_prompt(session, hand, player.name)
            if not prompt.amount or (prompt.amount.maximum or 0) > MAX_ONE_KEY_AMOUNT:
                return prompt
            presets = _create_bet_presets(session, hand, player.name, [""] * (MAX_ONE_KEY_AMOUNT - 1) + ["0"])
            amount = replace(prompt.amount, is_one_key=True)
            return replace(prompt, detail=tr("Type the bet, then the cards."), amount=amount, presets=presets)
        if player.is_hidden:
            headline = tr("{name}'s cards, the hidden one first", name=player.name)
            handler = partial(_create_show, player.name)
            return Prompt(headline, tr("One key a card. T is the 10."), piece_handler=handler, turn=player.name)
    name = (challenged or [hand.dealer])[-1].name
    names = [player.name for player in hand.players if hand.dealer.pieces and not player.called_at]
    if not hand.dealer.pieces:
        headline = tr("The dealer's cards, in order")
    elif hand.result:
        headline = tr("More cards for {name}, or pay", name=name)
    else:
        headline = tr("More cards for {name}, or a challenge", name=name)
    return Prompt(
        headline,
        tr("A seat's letter challenges that player.") if names else tr("One key a card. T is the 10."),
        _create_settle_actions(session, hand),
        piece_handler=lambda piece: ShowdownMove(move=Hit(name=name, piece=piece)),
        turn=name,
        targets=tuple(names),
        on_target_click=lambda name: session.enter(ShowdownMove(move=Challenge(name=name))),
        seat_keys=_get_seat_keys(session, names),
    )


def _create_bet_presets(session: Session, hand: Hand, name: str, keys: Sequence[str]) -> tuple[Action, ...]:
    """Return an action for each legal multiple of the minimum bet, with `keys` in order."""
    minimum, maximum = hand.get_bet_range(name)
    bets = zip(keys, range(minimum, maximum + 1, minimum), strict=False)
    return tuple(
        session.create_action(format_amount(points), key, Bet(name=name, points=points)) for key, points in bets
    )


def _get_seat_keys(session: Session, names: list[str]) -> dict[str, str]:
    people = zip(SEAT_KEYS, session.table.seated_people, strict=False)
    return {key: person.name for key, person in people if person.name in names}


def _format_caps(hand: Hand) -> str:
    if not (isinstance(hand, ToppanHand) and hand.result):
        return ""
    return " ".join(hand.result.format_cap_reasons(hand.bank, translate))


def _get_overdue_bettor(session: Session, hand: Hand) -> str | None:
    """Return the player whose bet the referee asks for, or else the first one who played on without a known bet."""
    if (question := session.referee.question) and question.kind is QuestionKind.BET:
        return question.name
    names = (player.name for player in hand.players_in_turn_order if player.bet == UNKNOWN_BET)
    return None if hand.result else next(names, None)


def _get_names_with_move(hand: Hand, kind: str) -> list[str]:
    return [move.name for move in hand.legal_moves if move.kind == kind]


def _get_exposed_name(hand: Hand) -> str | None:
    """Return the name of the person whose hidden piece must be shown after the last move, if any."""
    last_move = hand.moves[-1] if hand.moves else None
    if not last_move or not (holding := hand.get_holding(last_move.name)).is_hidden:
        return None
    return (
        last_move.name
        if isinstance(last_move, Fold | Challenge) or summarize_holding(hand, holding).must_show
        else None
    )


def _is_bet_due(hand: Hand, name: str) -> bool:
    return LegalMove("bet", name) in hand.legal_moves and LegalMove("hit", name) not in hand.legal_moves


def _create_hit(name: str, piece: str) -> Hit:
    return Hit(name=name, piece=piece)


def _create_show(name: str, piece: str) -> Show:
    return Show(name=name, piece=piece)


def _create_settle_actions(session: Session, hand: Hand) -> tuple[Action, ...]:
    if not hand.result:
        return ()
    reasons_action = Action(tr("Why?"), "W", session.toggle_reasons)
    return reasons_action, Action(tr("Paid: next hand"), "", session.settle_hand, is_primary=True)


def _create_show_actions(session: Session, hand: Hand, name: str) -> tuple[Action, ...]:
    """Return no action in Kyūtenhan, where only a challenge shows a card and the prompt follows automatically."""
    if isinstance(hand, KyutenhanHand) or not _get_names_with_move(hand, "show"):
        return ()
    return (Action(tr("Turn up"), "R", partial(session.set_draft, Draft(Mode.SHOW, name))),)


def _create_show_prompt(session: Session, hand: Hand, default_name: str, *actions: Action) -> Prompt:
    names = [default_name] if isinstance(hand, KyutenhanHand) else _get_names_with_move(hand, "show")
    name = session.get_target(names, default_name)
    return Prompt(
        tr("{name} turns up the hidden card", name=name)
        if isinstance(hand, KyutenhanHand)
        else tr("{name} turns up the hidden tile", name=name),
        tr("It changes no payment, but the counter needs it.") if hand.result else "",
        actions,
        piece_handler=partial(_create_show, name),
        turn=name,
        targets=tuple(names),
        target=name,
    )


def _create_bet_prompt(session: Session, hand: Hand, name: str) -> Prompt:
    minimum, maximum = hand.get_bet_range(name)
    proposed_points = session.referee.proposed_bets.get(name)
    points = session.get_typed_amount(proposed_points or session.table.get_default_bet(name))
    label = tr("{name} bets {points}", name=name, points=points)
    bet = session.create_action(label, "", Bet(name=name, points=points), is_primary=True)
    bet = replace(bet, is_enabled=bool(session.draft.digits) or not session.is_ante_recent)
    can_fold = not isinstance(hand, KyutenhanHand) and len(hand.get_holding(name).pieces) == 1
    return Prompt(
        tr("{name} bets or folds", name=name) if can_fold else tr("{name} bets", name=name),
        tr("The camera counts {points} in chips.", points=proposed_points)
        if proposed_points
        else tr("From {minimum} to {maximum}.", minimum=minimum, maximum=maximum),
        (
            *[session.create_action(tr("{name} folds", name=name), "F", Fold(name=name))] * can_fold,
            *_create_accept_bets_actions(session, hand, name),
            bet,
        ),
        amount=AmountInput(points, minimum, maximum, hand.table_ante),
        turn=name,
    )


def _create_accept_bets_actions(session: Session, hand: Hand, bettor: str) -> tuple[Action, ...]:
    """Offer the bets that were counted in chips. The prompt then asks for the others."""
    proposed_bets = session.referee.proposed_bets
    names = [player.name for player in hand.players_in_turn_order if player.name in proposed_bets]
    bets = [Bet(name=name, points=proposed_bets[name]) for name in names]
    return () if names in ([], [bettor]) else (session.create_action(tr("All as counted"), "Z", *bets),)


def _create_next_bet_prompt(session: Session, hand: Hand, turn: str, bettor: str) -> Prompt:
    """Prompt for the next bet while the camera enters the hits. A bet implies the earlier stands."""
    bet_prompt = _create_bet_prompt(session, hand, bettor)
    headline = tr("{name} hits or stands", name=turn)
    return replace(
        bet_prompt, headline=headline, turn=turn, actions=(create_missed_piece_action(session), *bet_prompt.actions)
    )


def _create_player_prompt(session: Session, hand: Hand, name: str) -> Prompt:
    return Prompt(
        tr("{name} hits or stands", name=name),
        "" if isinstance(hand, KyutenhanHand) else tr("Bust, or a special hand? Turn the hidden tile up."),
        (
            *_create_show_actions(session, hand, name),
            session.create_action(tr("Stand"), "", Stand(name=name), is_primary=True),
        ),
        piece_handler=partial(_create_hit, name) if LegalMove("hit", name) in hand.legal_moves else None,
        turn=name,
    )


def _create_dealer_prompt(session: Session, hand: Hand) -> Prompt:
    dealer, names = hand.dealer.name, _get_names_with_move(hand, "challenge")
    can_hit, is_kyutenhan = LegalMove("hit", dealer) in hand.legal_moves, isinstance(hand, KyutenhanHand)
    prompt = Prompt(
        "",
        "",
        _create_show_actions(session, hand, dealer),
        piece_handler=partial(_create_hit, dealer) if can_hit else None,
        turn=dealer,
    )
    if not names:
        stand_action = session.create_action(tr("Take the win"), "", Stand(name=dealer), is_primary=True)
        return replace(prompt, headline=tr("{name} takes Under or hits", name=dealer), actions=(stand_action,))
    if session.draft.mode is Mode.DRAW:
        return replace(prompt, headline=tr("{name} draws", name=dealer), actions=(create_back_action(session),))
    if is_kyutenhan:  # a digit is a seat here, so a draw is announced first
        draw_action = Action(tr("Draw a card"), "R", partial(session.set_draft, Draft(Mode.DRAW)))
        prompt = replace(prompt, piece_handler=None, actions=(draw_action,) * can_hit, takes_seat_number=True)
    target, draft = session.get_target(names, _get_next_target(hand, names)), session.draft
    if hand.result:
        headline = tr("Enough challenges. Pay, or challenge more")
    elif is_kyutenhan:
        headline = tr("{name} draws or challenges", name=dealer) if can_hit else tr("{name} challenges", name=dealer)
    else:
        headline = tr("{name} hits or calls a player", name=dealer)
    label = tr("Challenge {name}", name=target) if is_kyutenhan else tr("Call {name}", name=target)
    # The camera detects challenges, so with it an Enter here would be accidental.
    is_primary = bool(draft.target or draft.seat_digits or not hand.result) and not session.is_camera_active
    challenge = session.create_action(label, "C", Challenge(name=target), is_primary=is_primary)
    settle_actions = [
        replace(action, is_primary=False) if is_primary else action for action in _create_settle_actions(session, hand)
    ]
    detail = (
        tr("Type the seat's number, or click it.") if is_kyutenhan else tr("Click the seat, or choose it with ← →.")
    )
    if draft.seat_digits and draft.target not in names:
        challenge = replace(challenge, is_enabled=False)
        detail = tr("Seat {seat} cannot be challenged.", seat=draft.seat_digits)
    return replace(
        prompt,
        headline=headline,
        detail=detail,
        actions=(*prompt.actions, challenge, *settle_actions),
        targets=tuple(names),
        target=target,
        on_target_click=lambda name: session.enter(Challenge(name=name)),
    )


def _get_next_target(hand: Hand, names: list[str]) -> str | None:
    """Return the first of `names` that follows the last challenged player in turn order."""
    order = [player.name for player in hand.players_in_turn_order]
    last_name = next((move.name for move in reversed(hand.moves) if isinstance(move, Challenge)), None)
    return next((name for name in order[order.index(last_name) :] if name in names), None) if last_name else None
