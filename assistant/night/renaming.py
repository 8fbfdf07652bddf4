"""Renaming a person. Stored hands never change, so they are renamed when read, and a former name stays reserved."""

from collections.abc import Mapping
from dataclasses import replace

from assistant.errors import IllegalError
from assistant.night.events import Rename
from assistant.night.table import PlayedHand, Table
from assistant.rules.fields import normalize_name

MAX_FORMER_NAME_COUNT = 20


def check_name_is_free(table: Table, name: str, owner_name: str | None = None) -> None:
    """Raise IllegalError if anyone but `owner_name` has or had `name`."""
    for person in table.people:
        used_names = map(normalize_name, (person.name, *person.former_names))
        if person.name != owner_name and normalize_name(name) in used_names:
            raise IllegalError("{name} has already been used as a name tonight", name=name)


def apply_rename(table: Table, event: Rename) -> Table:
    person, names = table.get_person(event.name), {event.name: event.new_name}
    if event.name == event.new_name:
        raise IllegalError("nothing would change")
    check_name_is_free(table, event.new_name, person.name)
    former_names = tuple(name for name in (*person.former_names, person.name) if name != event.new_name)
    if len(former_names) > MAX_FORMER_NAME_COUNT:
        raise IllegalError("a night has at most {maximum} such entries", maximum=MAX_FORMER_NAME_COUNT)
    renamed = replace(person, name=event.new_name, former_names=former_names if table.hands_played else ())

    def rename(name: str) -> str:
        return names.get(name, name)

    def rename_keys[T](values: Mapping[str, T]) -> dict[str, T]:
        return {rename(name): value for name, value in values.items()}

    auction = table.auction
    return replace(
        table,
        people=tuple(renamed if other is person else other for other in table.people),
        dealer=table.dealer and rename(table.dealer),
        retired_dealer=table.retired_dealer and rename(table.retired_dealer),
        antes=rename_keys(table.antes),
        previous_antes=rename_keys(table.previous_antes),
        previous_bets=rename_keys(table.previous_bets),
        last_hand=table.last_hand and rename_hand(table.last_hand, names),
        past_dealers=tuple(map(rename, table.past_dealers)),
        auction=replace(auction, rolls=rename_keys(auction.rolls), bidder=auction.bidder and rename(auction.bidder)),
        adjustments=tuple(
            replace(item, chips=rename_keys(item.chips), points=rename_keys(item.points)) for item in table.adjustments
        ),
        repayments=tuple(
            replace(item, payer=rename(item.payer), payee=rename(item.payee)) for item in table.repayments
        ),
    )


def rename_hand(hand: PlayedHand, names: Mapping[str, str]) -> PlayedHand:
    """`names` maps former names to current ones."""
    if not names:
        return hand
    dealer, record = names.get(hand.dealer, hand.dealer), hand.record
    if record:
        players = tuple(p.model_copy(update={"name": names.get(p.name, p.name)}) for p in record.players)
        record = record.model_copy(update={"dealer_name": dealer, "players": players})
    payments = tuple(replace(p, name=names.get(p.name, p.name)) for p in hand.settlement.payments)
    return replace(hand, dealer=dealer, record=record, settlement=replace(hand.settlement, payments=payments))
