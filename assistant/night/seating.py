"""Events that concern people: joining, leaving, changing seats and buying in."""

from dataclasses import replace

from assistant.errors import IllegalError
from assistant.night import banking, dealing, renaming
from assistant.night.bank import Auction
from assistant.night.events import Declare, Join, Leave, PeopleEvent, Sit
from assistant.night.table import Person, Table
from assistant.rules.fields import normalize_name
from assistant.rules.game import MAX_POINTS, Game
from assistant.rules.house_rules import DEFAULT_ANTE, DEFAULT_BUY_IN

MAX_PEOPLE_PER_NIGHT = 100


def apply_people_event(table: Table, event: PeopleEvent) -> Table:
    if isinstance(event, Join):
        return _apply_join(table, event)
    person = table.get_person(event.name)
    if isinstance(event, Leave):
        return _apply_leave(table, person)
    if isinstance(event, Sit):
        other = table.get_person_at_seat(event.seat)
        swapped = [replace(other, seat=person.seat)] if other else []
        return table.replace_people(*swapped, replace(person, seat=event.seat))
    if isinstance(event, Declare):
        return banking.limit_bank(apply_buy_in(table, person, event.points - person.get_points(table.game)))
    return apply_buy_in(table, person, event.points)


def get_default_buy_in(table: Table) -> int:
    return min(MAX_POINTS, DEFAULT_BUY_IN[table.game] * table.ante // DEFAULT_ANTE[table.game])


def apply_buy_in(table: Table, person: Person, points: int | None) -> Table:
    if points is None:
        points = 0 if table.game in person.buy_ins else get_default_buy_in(table)
    # The limit is on the total, because one person can win all of it.
    if sum(other.buy_ins.get(table.game, 0) for other in table.people) + points > MAX_POINTS:
        raise IllegalError("a night's buy-ins may not pass {maximum} points", maximum=MAX_POINTS)
    buy_ins = person.buy_ins | {table.game: person.buy_ins.get(table.game, 0) + points}
    return table.replace_people(replace(person, buy_ins=buy_ins))


def _apply_join(table: Table, event: Join) -> Table:
    person = next(
        (p for p in table.people if normalize_name(p.name) == normalize_name(event.name)), Person(event.name, None)
    )
    if person.seat:
        raise IllegalError("{name} is already at the table", name=person.name)
    if person not in table.people:
        renaming.check_name_is_free(table, person.name)
    if len(table.seated_people) >= table.game.max_people:
        raise IllegalError("this game seats at most {maximum} people", maximum=table.game.max_people)
    if len(table.people) >= MAX_PEOPLE_PER_NIGHT and person not in table.people:
        raise IllegalError("a night has at most {maximum} people", maximum=MAX_PEOPLE_PER_NIGHT)
    seat = event.seat or next(
        seat for seat in range(1, table.game.max_people + 1) if not table.get_person_at_seat(seat)
    )
    if table.get_person_at_seat(seat):
        raise IllegalError("seat {seat} is taken", seat=seat)
    table = apply_buy_in(table, replace(person, seat=seat), event.points)
    return replace(table, dealer=person.name) if table.game is Game.KYUTENHAN and not table.dealer else table


def _apply_leave(table: Table, person: Person) -> Table:
    if person.name == table.dealer:
        if table.game is Game.TOPPAN:
            table = banking.retire_dealer(table)
        else:
            table = replace(table, dealer=table.get_next_dealer(), antes={})
    if person.name == table.auction.bidder:
        table = replace(table, auction=Auction(table.auction.rolls))
    antes = {name: points for name, points in table.antes.items() if name != person.name}
    return dealing.update_game_count(replace(table.replace_people(replace(person, seat=None)), antes=antes))
