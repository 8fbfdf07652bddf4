"""Applying events to a table. An illegal event raises IllegalError; tables are immutable."""

from collections.abc import Iterable
from dataclasses import replace

from assistant.errors import IllegalError
from assistant.night import adjusting, banking, counting, dealing, renaming, seating
from assistant.night import events as e
from assistant.night.bank import Auction
from assistant.night.table import PlayedHand, Table
from assistant.rules.game import Game
from assistant.rules.shoe import Shoe


def apply_event(table: Table, event: e.Event) -> Table:
    if table.is_ended and isinstance(event, e.HandEvent | e.BankEvent | e.Dora):
        raise IllegalError("the night has ended; resume it first")
    if isinstance(event, e.HandEvent):
        return dealing.apply_hand_event(table, event)
    match event:
        case e.Shuffle():
            return counting.apply_shuffle(table, is_before_deal=event.already)
        case e.Seen():
            return counting.mark_seen(table, event.piece)
        case e.Dora():
            return counting.apply_dora(table, event)
        case e.Correct():
            return dealing.apply_correction(table, event)
        case e.Restore():
            return event.table
        case e.Join():  # during a hand, the newcomer plays from the next one
            return seating.apply_people_event(table, event)
        case e.MarkPaid():
            return adjusting.apply_repayment(table, event)
        case e.SetRate():
            return replace(table, rate=event.points)
        case e.SetTitle():
            return replace(table, title=event.title)
    if table.hand:
        raise IllegalError("finish the hand first")
    match event:
        case e.Start():
            return _apply_start(table, event)
        case e.SetRules():
            return _apply_rules(table, event)
        case e.ChooseDealer():
            if table.game is not Game.KYUTENHAN:
                raise IllegalError("in Toppan the auction chooses the dealer")
            return replace(table, dealer=table.get_person(event.name).name, antes={})
        case e.Leave() | e.Sit() | e.BuyIn() | e.Declare():
            return seating.apply_people_event(table, event)
        case e.Rename():
            return renaming.apply_rename(table, event)
        case e.MovePoints():
            return adjusting.apply_transfer(table, event)
        case e.AcceptCount():
            return adjusting.apply_count(table, event)
        case e.End():
            if event.is_ended == table.is_ended:
                raise IllegalError("nothing would change")
            return replace(table, is_ended=event.is_ended, antes={})
    return banking.apply_bank_event(table, event)


def apply_entry(table: Table, events: Iterable[e.Event]) -> tuple[Table, list[PlayedHand]]:
    """Return the table after `events`, and the hand versions that they ended, corrected or restored."""
    hands: list[PlayedHand] = []
    for event in events:
        previous_table, table = table, apply_event(table, event)
        if isinstance(event, e.Restore):
            hands += event.hands
        elif isinstance(event, e.Correct):
            hands.append(replace(dealing.create_played_hand(event.number, event.after), is_corrected=True))
        elif table.last_hand and table.hands_played > previous_table.hands_played:
            hands.append(table.last_hand)
    return table, hands


def _apply_start(table: Table, event: e.Start) -> Table:
    game, seated_people = event.game, table.seated_people
    if game is table.game and table.people:
        raise IllegalError("that game is already being played")
    if len(seated_people) > game.max_people:
        raise IllegalError("this game seats at most {maximum} people", maximum=game.max_people)
    table = replace(
        table,
        game=game,
        dealer=seated_people[0].name if seated_people and game is Game.KYUTENHAN else None,
        base_shoe=Shoe(game),
        last_shuffled_hand=table.hands_played,
        is_shuffle_requested=False,
        antes={},
        previous_antes={},
        previous_bets={},
        past_dealers=(),
        games_played=0,
        auction=Auction(),
        reign=None,
        indicator=None,
        retired_dealer=None,
        skips_past_dealers=event.rules_version > 1,
        is_count_incomplete=False,
    )
    for person in seated_people:
        if game not in person.buy_ins:
            table = seating.apply_buy_in(table, person, event.points)
    return table


def _apply_rules(table: Table, event: e.SetRules) -> Table:
    new_table = replace(table, rules=event.rules)
    if new_table.ante != table.ante:
        new_table = replace(new_table, antes={}, previous_antes={}, auction=Auction(table.auction.rolls))
    return banking.retire_dealer_if_due(counting.reset_shoe_if_due(new_table))
