"""Toppan between hands: dice, bids, exchanges and retirement."""

from dataclasses import replace

from assistant.errors import IllegalError
from assistant.night.bank import Auction, Reign
from assistant.night.events import BankEvent, Bid, Exchange, Retire, Roll, TakeBank
from assistant.night.table import Step, Table
from assistant.rules.game import MIN_PEOPLE, Game


def apply_bank_event(table: Table, event: BankEvent) -> Table:
    if table.game is not Game.TOPPAN:
        raise IllegalError("only Toppan has a bank")
    if isinstance(event, Exchange | Retire):
        return _apply_exchange_or_retire(table, event)
    if table.reign and not table.reign.is_bank_known:
        table = retire_dealer(table)  # the bank is unknown, so a new auction implies that the reign ended
    if table.reign:
        raise IllegalError("{name} still holds the bank", name=table.dealer)
    if table.step is Step.PEOPLE:
        raise IllegalError("play needs at least {minimum} people", minimum=MIN_PEOPLE)
    if isinstance(event, Roll):
        return _apply_roll(table, event)
    if table.step is Step.ROLL and not table.bankroll_uncertainty:
        raise IllegalError("roll the dice first")
    if event.points > table.get_points(event.name) + table.bankroll_uncertainty:
        raise IllegalError("that is more than {name}'s bankroll", name=event.name)
    if isinstance(event, Bid):
        return replace(
            table, auction=table.auction.place_bid(event.name, event.points, len(table.seated_people), table.ante)
        )
    return _take_bank(table, event)


def retire_dealer(table: Table) -> Table:
    return replace(table, dealer=None, reign=None, indicator=None, auction=Auction(), antes={})


def retire_dealer_if_due(table: Table) -> Table:
    is_over = table.reign and not table.hand and table.reign.is_over(table.rules.toppan.exchange_counts)
    return replace(retire_dealer(table), retired_dealer=table.dealer) if is_over else table


def create_unaffordable_exchange_error(name: str, bank: int, bankroll: int) -> IllegalError:
    return IllegalError(
        "the exchange would make the bank {bank}, over {name}'s bankroll of {bankroll}",
        bank=bank,
        name=name,
        bankroll=bankroll,
    )


def limit_bank(table: Table) -> Table:
    """Reduce the bank to the dealer's bankroll, of which it is a part."""
    reign = table.reign
    if not (reign and table.dealer and reign.is_bank_known):
        return table
    bank = max(0, min(reign.bank, table.get_points(table.dealer) + table.bankroll_uncertainty))
    return retire_dealer_if_due(replace(table, reign=replace(reign, bank=bank)))


def _apply_roll(table: Table, event: Roll) -> Table:
    if table.auction.bidder:
        raise IllegalError("the bidding has begun")
    for name in event.rolls:
        table.get_person(name)
    return replace(table, auction=table.auction.add_rolls(event.rolls))


def _take_bank(table: Table, event: TakeBank) -> Table:
    auction = table.auction
    if not auction.bidder:
        if not table.bankroll_uncertainty and [event.name] != table.dice_leaders:
            raise IllegalError("with no bid, only the provisional dealer may take the bank")
        auction = auction.place_bid(event.name, event.points, len(table.seated_people), table.ante)
    if (event.name, event.points) != (auction.bidder, auction.bid):
        raise IllegalError("the highest bid is {name}'s {points}", name=auction.bidder, points=auction.bid)
    reign = Reign(event.points, event.points, event.points, first_hand_number=table.hands_played + 1)
    return replace(table, dealer=event.name, reign=reign, auction=Auction(), retired_dealer=None)


def _apply_exchange_or_retire(table: Table, event: Exchange | Retire) -> Table:
    reign = table.reign
    if not reign or not table.dealer:
        raise IllegalError("nobody holds the bank")
    if reign.is_bank_known and not reign.is_exchange_due and not (reign.can_retire and isinstance(event, Retire)):
        raise IllegalError("the dealer must go on until the bank is doubled or halved")
    if isinstance(event, Retire):
        return retire_dealer(table)
    if not reign.can_exchange(event.points, bankroll := table.get_points(table.dealer)):
        if reign.can_exchange(event.points, reign.bank + event.points):
            raise create_unaffordable_exchange_error(table.dealer, reign.bank + event.points, bankroll)
        raise IllegalError("an exchange of {points} is not on offer", points=event.points)
    return replace(table, reign=reign.apply_exchange(event.points))
