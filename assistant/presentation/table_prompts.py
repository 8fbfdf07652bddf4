"""Prompts between hands. Enter ends a hand, so it never triggers an exchange or a shuffle: it may be pressed twice."""

import random
from collections.abc import Callable
from functools import partial

from assistant.night import events as e
from assistant.night.bank import get_bid_step, get_min_bank
from assistant.night.banking import create_unaffordable_exchange_error
from assistant.night.seating import get_default_buy_in
from assistant.night.table import Step, Table
from assistant.presentation.entry_formatting import format_event
from assistant.presentation.error_messages import format_error
from assistant.presentation.i18n import tr
from assistant.presentation.prompt import TAB, Action, AmountInput, Prompt
from assistant.presentation.session import Session
from assistant.presentation.standings import format_carryover_note
from assistant.rules.game import MIN_PEOPLE, Game
from assistant.rules.shoe import MIN_PIECES_PER_PERSON, ShuffleReason


def create_table_prompt(session: Session) -> Prompt:
    factories: dict[Step, Callable[[Session], Prompt]] = {
        Step.PEOPLE: _create_people_prompt,
        Step.BUY_IN: _create_buy_in_prompt,
        Step.ROLL: _create_roll_prompt,
        Step.AUCTION: _create_auction_prompt,
        Step.EXCHANGE: _create_exchange_prompt,
        Step.SHUFFLE: _create_shuffle_prompt,
        Step.DORA: _create_dora_prompt,
        Step.ANTE: _create_ante_prompt,
        Step.ENDED: _create_ended_prompt,
    }
    return factories[session.table.step](session)


def create_counter_prompt(session: Session) -> Prompt:
    is_shuffle_due = session.table.shuffle_reason is not None
    return Prompt(
        tr("Shuffle now") if is_shuffle_due else tr("Enter each piece as it is turned up"),
        tr("Type it, or click it on the grid."),
        (session.create_action(tr("Shuffled"), "X", e.Shuffle(), is_primary=is_shuffle_due),),
        piece_handler=lambda piece: e.Seen(piece=piece),
    )


def format_shuffle_reason(reason: ShuffleReason) -> str:
    return {
        ShuffleReason.REDS: tr("All three red fives have been seen"),
        ShuffleReason.EASTS: tr("All four Easts have been seen"),
        ShuffleReason.LOW: tr("Too few pieces are left for another hand"),
        ShuffleReason.REQUESTED: tr("The dealer asked for a shuffle"),
    }[reason]


def format_shuffle_warning(table: Table) -> str:
    """Say what to check on the real table if pieces that were not entered could have made a shuffle due."""
    if not table.may_need_shuffle or table.is_ended:
        return ""
    if table.game is Game.TOPPAN:
        return tr("Some tiles were not entered. Shuffle if every red five or every East is out")
    minimum = MIN_PIECES_PER_PERSON * len(table.seated_people)
    return tr("Some cards were not entered. Shuffle if fewer than {minimum} are left", minimum=minimum)


def format_retirement(table: Table) -> str:
    """Say why the last dealer had to retire, if the exchange limit forced it."""
    if not table.retired_dealer:
        return ""
    if table.rules.toppan.exchange_counts == "hands":
        return tr("{name} had to retire after six hands", name=table.retired_dealer)
    return tr("{name} had to retire: that was the sixth exchange", name=table.retired_dealer)


def _create_ended_prompt(session: Session) -> Prompt:
    actions = (
        session.create_action(tr("Resume play"), "R", e.End(is_ended=False)),
        Action(tr("Mark as paid…"), "P", partial(session.open_dialog, "ledger")),
        Action(tr("Summary for a chat…"), "", partial(session.open_dialog, "summary"), is_primary=True),
    )
    return Prompt(tr("The night has ended"), format_carryover_note() * session.is_carried_over, actions=actions)


def _create_people_actions(session: Session) -> tuple[Action]:
    return (Action(tr("People…"), "", partial(session.open_dialog, "people"), is_primary=True),)


def _create_people_prompt(session: Session) -> Prompt:
    return Prompt(tr("Play needs at least {minimum} people", minimum=MIN_PEOPLE), "", _create_people_actions(session))


def _create_buy_in_prompt(session: Session) -> Prompt:
    minimum = get_min_bank(len(session.table.seated_people), session.table.ante)
    headline = tr("Nobody can afford a bank of {minimum}", minimum=minimum)
    return Prompt(headline, tr("Buy in, lower the ante in the house rules, or stop."), _create_people_actions(session))


def _create_roll_prompt(session: Session) -> Prompt:
    names = session.table.dice_leaders
    target = session.get_target(names)

    has_played = any(Game.TOPPAN in person.winnings for person in session.table.people)

    def enter_highest_roll(name: str) -> None:
        session.enter(e.Roll(rolls={name: 1}))

    def roll_dice() -> None:
        session.enter(e.Roll(rolls={name: random.randint(1, 6) for name in names}))

    return Prompt(
        tr("A tie: roll again") if session.table.auction.rolls else tr("Roll the dice. Who is highest?"),
        tr("Click the seat, or choose it with ← →."),
        (
            *[Action(tr("Bankrolls…"), "B", partial(session.open_dialog, "bankrolls"))] * (not has_played),
            Action(tr("Roll on screen"), "D", roll_dice),
            Action(tr("{name} rolled highest", name=target), "", partial(enter_highest_roll, target), is_primary=True),
        ),
        targets=tuple(names),
        target=target,
        on_target_click=enter_highest_roll,
    )


def _create_auction_prompt(session: Session) -> Prompt:
    table = session.table
    auction = table.auction
    minimum = auction.get_min_bid(len(table.seated_people), table.ante)
    leader, current_bid = (auction.bidder, auction.bid) if auction.bidder else (table.dice_leaders[0], minimum)
    is_bidding = bool(session.draft.digits or session.draft.target)
    bidders = [name for name in table.eligible_bankers if session.night.is_legal(e.Bid(name=name, points=minimum))]
    close_action = session.create_action(
        tr("{name} banks {points}", name=leader, points=current_bid),
        "X",
        e.TakeBank(name=leader, points=current_bid),
        is_primary=not (is_bidding and bidders),
    )
    if auction.bidder:
        headline = tr("{name} bids {points}. Any higher?", name=leader, points=current_bid)
    else:
        headline = tr("{name} bids first for the bank", name=leader)
    if not bidders:
        return Prompt(headline, "", (close_action,), turn=leader)
    other_bidders = [name for name in bidders if name != auction.bidder] or bidders
    target, points = (
        session.get_target(bidders, other_bidders[0] if auction.bidder else leader),
        session.get_typed_amount(minimum),
    )
    label = tr("{name} bids {points}", name=target, points=points)
    return Prompt(
        headline,
        tr("To bid, choose the seat with ← → and type {minimum} or more.", minimum=minimum),
        (
            Action(label, "B", lambda: session.enter(e.Bid(name=target, points=max(1, points))), is_bidding),
            close_action,
        ),
        amount=AmountInput(points, minimum, table.get_points(target), get_bid_step(table.ante), minimum),
        turn=leader,
        targets=tuple(bidders),
        target=target,
    )


def _create_exchange_prompt(session: Session) -> Prompt:
    table, reign = session.table, session.table.reign
    assert reign
    offers = table.exchange_offers
    additions = [points for points in offers if points > 0]
    actions = [session.create_action(tr("Retire"), "X", e.Retire())]
    if -reign.bid in offers:
        actions.append(
            session.create_action(tr("Take out {points}", points=reign.bid), "T", e.Exchange(points=-reign.bid))
        )
    amount, dealer = None, table.dealer or ""
    detail = format_error(create_unaffordable_exchange_error(dealer, reign.bank + reign.bid, table.get_points(dealer)))
    if additions:
        detail = tr("May add: {offers}", offers=" · ".join(f"{points:,}" for points in additions))
        points = session.get_typed_amount(additions[0])
        amount = AmountInput(points, additions[0], additions[-1], 2 * reign.bid)
        label, has_typed_amount = tr("Add {points}", points=points), bool(session.draft.digits)
        actions.append(session.create_action(label, "A", e.Exchange(points=points), is_primary=has_typed_amount))
    return Prompt(
        tr("The bank has doubled: {name} exchanges or retires", name=table.dealer)
        if reign.is_doubled
        else tr("The bank has halved: {name} exchanges or retires", name=table.dealer),
        detail,
        tuple(actions),
        amount=amount,
        turn=table.dealer,
    )


def _create_shuffle_prompt(session: Session) -> Prompt:
    shuffle_action = session.create_action(tr("Shuffled"), "X", e.Shuffle())
    return Prompt(
        tr("Shuffle now"), tr("No hand starts before the shuffle."), (shuffle_action,), turn=session.table.dealer
    )


def _create_dora_prompt(session: Session) -> Prompt:
    dealer = session.table.dealer
    return Prompt(
        tr("{name} turns up the dora indicator", name=dealer),
        piece_handler=lambda piece: e.Dora(piece=piece),
        turn=dealer,
    )


def _create_ante_prompt(session: Session) -> Prompt:
    table = session.table
    pending_names = [name for name in table.players if name not in table.antes]
    target = session.get_target(table.players, next(iter(pending_names), None))
    points = session.get_typed_amount(table.antes.get(target) or table.get_default_ante(target))
    pending_antes = [e.Ante(name=name, points=table.get_default_ante(name)) for name in pending_names]
    has_participant = any(table.antes.values()) or any(ante.points for ante in pending_antes)
    toggle_event = e.Ante(name=target, points=table.get_default_ante(target) if table.antes.get(target) == 0 else 0)
    actions = [session.create_action(format_event(toggle_event), "X", toggle_event)]
    if session.night.is_legal(e.Retire()):
        actions.insert(0, session.create_action(tr("Retire"), "R", e.Retire()))
    broke_name = next((name for name in table.players if table.is_broke(name) and not table.antes.get(name)), None)
    if broke_name:
        rebuy = e.BuyIn(name=broke_name, points=get_default_buy_in(table))
        actions.insert(0, session.create_action(format_event(rebuy), "B", rebuy))
    if session.draft.digits:
        label = tr("{name} antes {points}", name=target, points=points)
        actions.append(session.create_action(label, "", e.Ante(name=target, points=points), is_primary=True))
    elif pending_antes and (session.is_camera_active or not has_participant):
        actions.append(session.create_action(tr("Usual antes"), "", *pending_antes, is_primary=True))
    elif session.is_camera_active:  # the camera detects the deal, so an Enter here would be accidental
        actions.append(session.create_action(tr("Deal"), TAB, e.Deal()))
    else:
        actions.append(
            session.create_action(
                tr("Ante and deal") if pending_antes else tr("Deal"), "", *pending_antes, e.Deal(), is_primary=True
            )
        )
    if not pending_names:
        headline = tr("{name} deals", name=table.dealer)
    elif broke_name:
        headline = tr("{name} is out of points. Buy in again?", name=broke_name)
    elif table.is_game_complete and not table.antes:
        headline = tr("Everyone has dealt. Play on? {name} deals next", name=table.dealer)
    else:
        headline = tr("Antes, please. {name} deals", name=table.dealer)
    # After the last ante the camera may detect the deal late, and digits typed then are meant as a bet.
    is_editable = pending_names or session.draft.target or not session.is_camera_active
    return Prompt(
        headline,
        tr("To change an ante, choose the seat with ← → and type it."),
        tuple(actions),
        amount=AmountInput(points, table.ante, table.get_max_ante(target), table.ante) if is_editable else None,
        targets=tuple(table.players),
        target=target,
    )
