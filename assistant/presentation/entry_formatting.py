"""One-line descriptions of log entries and events."""

from collections.abc import Sequence

from assistant.night import events as e
from assistant.night.debts import Debt
from assistant.night.night import Entry
from assistant.presentation.i18n import format_game_name, format_piece, format_signed, tr
from assistant.presentation.standings import format_debt
from assistant.referee.context import Revision
from assistant.rules import moves as m
from assistant.rules.fields import DEALER


def format_entry(entry: Entry) -> str:
    """Describe `entry` by its last event, or by a summary if it starts a game or has several antes or bets."""
    *earlier_events, last_event = entry.events
    if isinstance(last_event, e.Ante) and earlier_events:
        return tr("Antes are in")
    if isinstance(last_event, m.Bet) and earlier_events:
        return tr("Bets are in")
    if isinstance(last_event, e.Revise) and entry.source == "camera":
        return tr("The camera revised this hand")
    if isinstance(last_event, m.Challenge) and earlier_events and isinstance(earlier_events[-1], m.Challenge):
        return tr("The dealer challenges {name}", name=", ".join(getattr(event, "name", "") for event in entry.events))
    if any(isinstance(event, e.Start) for event in earlier_events):
        return format_event(entry.events[0])
    return format_event(last_event)


def format_entry_source(entry: Entry) -> str:
    """Name the camera or the device that made `entry`. Return an empty string for the laptop."""
    return tr("camera") if entry.source == "camera" else entry.device or ""


def format_revision(revision: Revision) -> str:
    """Name each person whose payment changed, with the amounts before and after."""
    before, after = (hand.settlement.net for hand in revision)
    changes = [
        f"{revision.after.dealer if name == DEALER else name} "
        f"{format_signed(before.get(name, 0))} → {format_signed(after.get(name, 0))}"
        for name in before | after
        if before.get(name, 0) != after.get(name, 0)
    ]
    return tr("Hand {number} changed: {changes}", number=revision.after.number, changes=", ".join(changes))


def get_current_game_entries(recent_entries: Sequence[Entry]) -> Sequence[Entry]:
    """Return `recent_entries`, newest first, back to the last `Start`. Older ones may name another game's pieces."""
    start_positions = (
        position for position, entry in enumerate(recent_entries, 1) if isinstance(entry.events[0], e.Start)
    )
    return recent_entries[: next(start_positions, None)]


def get_entry_piece(entry: Entry) -> str | None:
    last_event = entry.events[-1]
    last_event = last_event.move if isinstance(last_event, e.ShowdownMove) else last_event
    return last_event.piece if isinstance(last_event, m.Hit | m.Show | e.Dora | e.Seen) else None


def format_event(event: e.Event) -> str:
    match event:
        case m.Hit():
            return tr("{name} takes {piece}", name=event.name, piece=format_piece(event.piece))
        case m.Show():
            return tr("{name} shows {piece}", name=event.name, piece=format_piece(event.piece))
        case m.Stand():
            return tr("{name} stands", name=event.name)
        case m.Bet():
            return tr("{name} bets {points}", name=event.name, points=event.points)
        case m.Fold():
            return tr("{name} folds", name=event.name)
        case m.Challenge():
            return tr("The dealer challenges {name}", name=event.name)
        case e.Ante(points=0) | e.Restake(points=0):
            return tr("{name} sits out", name=event.name)
        case e.Ante() | e.Restake():
            return tr("{name} antes {points}", name=event.name, points=event.points)
        case e.Start():
            return tr("{game} begins", game=format_game_name(event.game))
        case e.Join():
            return tr("{name} joins", name=event.name)
        case e.Leave():
            return tr("{name} leaves", name=event.name)
        case e.Sit():
            return tr("{name} moves to seat {seat}", name=event.name, seat=event.seat)
        case e.BuyIn():
            return tr("{name} buys in for {points}", name=event.name, points=event.points)
        case e.ChooseDealer():
            return tr("{name} deals", name=event.name)
        case e.Bid():
            return tr("{name} bids {points}", name=event.name, points=event.points)
        case e.TakeBank():
            return tr("{name} banks {points}", name=event.name, points=event.points)
        case e.Roll() if len(event.rolls) == 1:
            return tr("{name} rolled highest", name=next(iter(event.rolls)))
        case e.Roll():
            return tr("Dice: {rolls}", rolls=", ".join(f"{name} {roll}" for name, roll in event.rolls.items()))
        case e.Exchange():
            return tr("Exchange: {points}", points=format_signed(event.points))
        case e.Dora():
            return tr("Dora indicator: {piece}", piece=format_piece(event.piece))
        case e.Seen():
            return tr("Seen: {piece}", piece=format_piece(event.piece))
        case e.Correct():
            return tr("Hand {number} corrected", number=event.number)
        case e.ShowdownMove():
            return format_event(event.move)
        case e.Declare():
            return tr("{name} declares {points}", name=event.name, points=event.points)
        case e.Rename():
            return tr("{name} is now {new_name}", name=event.name, new_name=event.new_name)
        case e.MovePoints(is_loan=True):
            return tr("{payer} lends {payee} {points}", payer=event.payer, payee=event.payee, points=event.points)
        case e.MovePoints():
            return tr("{payer} gives {payee} {points}", payer=event.payer, payee=event.payee, points=event.points)
        case e.MarkPaid():
            item = event.repayment
            return format_debt(Debt(item.payer, item.payee, item.points, event.is_paid))
        case e.End():
            return tr("The night has ended") if event.is_ended else tr("Play resumes")
        case e.Restore(hands=()):
            return tr("Table recovered")
        case e.Restore():
            return tr("Hand {number} recovered", number=event.hands[-1].number)
    return {
        "rules": tr("House rules set"),
        "retire": tr("The dealer retires"),
        "shuffle": tr("Shuffle"),
        "deal": tr("Deal"),
        "revise": tr("This hand corrected"),
        "settle": tr("Hand settled"),
        "overrule": tr("Hand settled as agreed"),
        "count": tr("Chip count accepted"),
        "rate": tr("Rate set"),
        "title": tr("Night named"),
        "misdeal": tr("Misdeal"),
        "void": tr("Void hand"),
    }[event.kind]
