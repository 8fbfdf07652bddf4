"""Events that concern a hand: antes, the deal, moves, settlement and corrections."""

from contextlib import suppress
from dataclasses import replace

from assistant.errors import IllegalError
from assistant.night import banking
from assistant.night.counting import apply_shuffle, replay_current_hand, reset_shoe_if_due
from assistant.night.events import (
    Ante,
    Correct,
    Deal,
    HandEvent,
    Misdeal,
    Overrule,
    Restake,
    Revise,
    Settle,
    ShowdownMove,
    Void,
)
from assistant.night.table import PlayedHand, Step, Table
from assistant.rules.game import MIN_PEOPLE, Game
from assistant.rules.hand import Hand, check_ante
from assistant.rules.kyutenhan.hand import KyutenhanHand
from assistant.rules.moves import Bet, Hit, Show, Stand
from assistant.rules.notation import parse_piece
from assistant.rules.record import Record, create_record, settle_record
from assistant.rules.toppan.hand import ToppanHand


def apply_hand_event(table: Table, event: HandEvent) -> Table:
    if isinstance(event, Ante):
        return _apply_ante(table, event)
    if isinstance(event, Deal):
        return _apply_deal(table, event)
    if isinstance(event, Void):
        return _apply_void(table)
    hand = table.hand
    if isinstance(event, Misdeal) and (hand or table.antes):
        return _clear_hand(table)
    if not hand or isinstance(event, Misdeal):
        raise IllegalError("no hand is being played")
    if isinstance(event, Settle):
        return _apply_settle(table, hand)
    if isinstance(event, Overrule):
        return _apply_overrule(table, hand, event)
    if isinstance(event, ShowdownMove):
        return replace(table, hand=_play_showdown_move(hand, event), is_count_incomplete=True)
    if isinstance(event, Restake):
        return _apply_restake(table, hand, event)
    return replace(table, hand=hand.replay_moves(event.moves) if isinstance(event, Revise) else hand.play(event))


def apply_correction(table: Table, event: Correct) -> Table:
    old_hand, new_hand = (create_played_hand(event.number, record) for record in (event.before, event.after))
    if (old_hand.game, old_hand.dealer) != (new_hand.game, new_hand.dealer):
        raise IllegalError("a correction cannot change the game or the dealer")
    unknown_names = new_hand.points_by_name.keys() - table.balances.keys()
    if unknown_names:
        raise IllegalError("{name} is not at the table", name=min(unknown_names))
    table = _apply_payments(_apply_payments(table, old_hand, -1), new_hand)
    if table.reign and event.number >= table.reign.first_hand_number:
        bank = max(
            0, table.reign.bank + new_hand.points_by_name[new_hand.dealer] - old_hand.points_by_name[old_hand.dealer]
        )
        table = banking.retire_dealer_if_due(replace(table, reign=replace(table.reign, bank=bank)))
    if event.number > table.last_shuffled_hand:
        with suppress(IllegalError):  # the current hand holds the same piece: correct the points only
            table = replay_current_hand(
                replace(table, base_shoe=table.base_shoe.replace_pieces(event.before.pieces, event.after.pieces))
            )
    is_last = table.last_hand and table.last_hand.number == event.number
    return replace(table, last_hand=replace(new_hand, is_corrected=True)) if is_last else table


def create_played_hand(number: int, record: Record) -> PlayedHand:
    if not record.dealer_name:
        raise IllegalError("the hand must name its dealer")
    return PlayedHand(number, Game(record.game), record.dealer_name, record, settle_record(record))


def _check_ready(table: Table) -> None:
    match table.step:
        case Step.PLAY:
            raise IllegalError("finish the hand first")
        case Step.PEOPLE:
            raise IllegalError("play needs at least {minimum} people", minimum=MIN_PEOPLE)
        case Step.BUY_IN | Step.ROLL | Step.AUCTION:
            raise IllegalError("nobody holds the bank")
        case Step.EXCHANGE:
            raise IllegalError("the dealer must exchange or retire first")


def _apply_ante(table: Table, event: Ante) -> Table:
    _check_ready(table)
    table = _set_ante(table, event)
    return _skip_round(table) if all(table.antes.get(name) == 0 for name in table.players) else table


def _apply_restake(table: Table, hand: Hand, event: Restake) -> Table:
    table = _set_ante(table, event)
    if not any(table.antes.values()):
        raise IllegalError("nobody would be left in the hand")
    # Drop the stands and bets of a player who sat out. Their hits and shows stay, so that the replay fails.
    moves = [move for move in hand.moves if event.points or move.name != event.name or isinstance(move, Hit | Show)]
    new_hand = _create_hand(table)
    return replace(
        table, hand=replace(hand.initial_hand or hand, players=new_hand.players, shoe=new_hand.shoe).replay_moves(moves)
    )


def _set_ante(table: Table, event: Ante | Restake) -> Table:
    if table.get_person(event.name).name == table.dealer:
        raise IllegalError("the dealer does not ante")
    if event.points:
        bankroll = table.get_points(event.name) + table.bankroll_uncertainty if table.game is Game.TOPPAN else None
        check_ante(event.name, event.points, table.ante, bankroll)
    return replace(table, antes=table.antes | {event.name: event.points})


def _apply_deal(table: Table, event: Deal) -> Table:
    _check_ready(table)
    if not any(table.antes.values()):
        return _skip_round(table)
    if table.step is Step.SHUFFLE:
        raise IllegalError("shuffle first")
    if table.step is Step.DORA:
        raise IllegalError("turn up the dora indicator first")
    hand = _create_hand(table)
    if event.rules_version == 1 and isinstance(hand, ToppanHand):
        hand = replace(hand, rules=hand.rules.model_copy(update={"capped_remainder": "players"}))
    return replace(table, hand=hand, reign=table.reign and replace(table.reign, can_retire=False))


def _create_hand(table: Table) -> Hand:
    assert table.dealer
    antes = {name: table.antes[name] for name in table.players if table.antes.get(name)}
    if not table.reign:
        return KyutenhanHand.deal(table.dealer, antes, table.ante, table.rules.kyutenhan, table.base_shoe)
    assert table.indicator
    return ToppanHand.deal(
        table.dealer,
        antes,
        table.ante,
        table.rules.toppan,
        table.base_shoe,
        bank=table.reign.bank if table.reign.is_bank_known else max(table.reign.bank, table.reign.base),
        indicator=parse_piece(table.game, table.indicator),
        bankrolls={} if table.bankroll_uncertainty else {name: table.get_points(name) for name in antes},
    )


def _skip_round(table: Table) -> Table:
    """Return the table after a round in which nobody anted."""
    table = replace(table, antes={})
    return replace(table, reign=replace(table.reign, can_retire=True)) if table.reign else _advance_dealer(table)


def _apply_settle(table: Table, hand: Hand) -> Table:
    settlement = hand.compute_settlement()
    if table.bankroll_uncertainty and isinstance(hand, ToppanHand) and not _is_settlement_certain(table, hand):
        return _apply_void(table)
    played_hand = PlayedHand(table.hands_played + 1, table.game, hand.dealer.name, create_record(hand), settlement)
    table = replace(
        _apply_payments(table, played_hand),
        previous_antes=table.previous_antes | {player.name: player.ante for player in hand.players},
        previous_bets=table.previous_bets | {player.name: player.bet for player in hand.players if player.bet},
    )
    return _end_hand(table, played_hand)


def _apply_overrule(table: Table, hand: Hand, event: Overrule) -> Table:
    record = create_record(hand)
    if unknown_names := event.points.keys() - {player.name for player in record.players}:
        raise IllegalError("{name} is not in this hand", name=min(unknown_names))
    players = tuple(player.model_copy(update={"agreed": event.points.get(player.name, 0)}) for player in record.players)
    played_hand = create_played_hand(
        table.hands_played + 1, record.model_copy(update={"players": players, "note": event.note})
    )
    return _end_hand(_apply_payments(table, played_hand), played_hand)


def _play_showdown_move(hand: Hand, event: ShowdownMove) -> Hand:
    move, names = event.move, [player.name for player in hand.players]
    if not isinstance(hand, KyutenhanHand):
        raise IllegalError("in Toppan the moves are entered in turn")
    if isinstance(move, Hit) and move.name in names:
        later_names = names[names.index(move.name) + 1 :]
        later_indices = (
            index
            for index, other in enumerate(hand.moves)
            if isinstance(other, Bet) or other.name in later_names or other == Stand(name=move.name)
        )
        index = next(later_indices, len(hand.moves))
        return hand.replay_moves([*hand.moves[:index], move, *hand.moves[index:]])
    for player in hand.players if hand.dealer.pieces else ():
        if player.bet is None:
            hand = hand.play(Bet(name=player.name, points="?"))
    return hand.play(move)


def _is_settlement_certain(table: Table, hand: ToppanHand) -> bool:
    """Return True if the smallest bank and bankrolls possible after a void hand give the same payments."""
    assert table.reign
    min_base = table.reign.min_base
    worst_case_hand = replace(
        hand,
        bank=hand.bank if min_base is None else min_base // 2 + 1,
        players=tuple(
            replace(
                person,
                bankroll=max(
                    person.ante + (person.bet or 0), table.get_points(person.name) - table.bankroll_uncertainty
                ),
            )
            for person in hand.players
        ),
    )
    return worst_case_hand.result is not None and worst_case_hand.result.net == hand.compute_settlement().net


def _apply_void(table: Table) -> Table:
    if not table.dealer or not table.players:
        raise IllegalError("no hand is being played")
    played_hand = PlayedHand(table.hands_played + 1, table.game, table.dealer)
    if reign := table.reign:
        uncertain_reign = replace(reign, min_base=reign.min_base or reign.base)
        table = replace(
            table,
            reign=uncertain_reign,
            bankroll_uncertainty=table.bankroll_uncertainty + 2 * max(reign.bank, reign.base),
        )
    return _end_hand(table, played_hand)


def _apply_payments(table: Table, played_hand: PlayedHand, sign: int = 1) -> Table:
    points_by_name, game = played_hand.points_by_name, played_hand.game
    participants = [person for person in table.people if person.name in points_by_name]
    return table.replace_people(
        *(
            replace(
                person,
                winnings=person.winnings | {game: person.winnings.get(game, 0) + sign * points_by_name[person.name]},
            )
            for person in participants
        )
    )


def _end_hand(table: Table, played_hand: PlayedHand) -> Table:
    table = replace(table, hands_played=played_hand.number, last_hand=played_hand)
    if not (reign := table.reign):
        return _clear_hand(_advance_dealer(table))
    reign = replace(
        reign, bank=max(0, reign.bank + played_hand.points_by_name[played_hand.dealer]), hand_count=reign.hand_count + 1
    )
    indicator = None if table.rules.toppan.dora_redraw == "hand" else table.indicator
    table = replace(table, reign=reign, indicator=indicator, base_shoe=table.shoe, hand=None)
    return _clear_hand(banking.retire_dealer_if_due(table))


def _clear_hand(table: Table) -> Table:
    table = reset_shoe_if_due(replace(table, base_shoe=table.shoe, hand=None, antes={}))
    return apply_shuffle(table) if table.is_shuffle_requested else table


def _advance_dealer(table: Table) -> Table:
    assert table.dealer
    past_dealers = (*(name for name in table.past_dealers if name != table.dealer), table.dealer)
    return update_game_count(replace(table, dealer=table.get_next_dealer(), past_dealers=past_dealers))


def update_game_count(table: Table) -> Table:
    """Kyūtenhan: count a completed game once every seated person has dealt."""
    is_over = table.past_dealers and all(person.name in table.past_dealers for person in table.seated_people)
    return replace(table, past_dealers=(), games_played=table.games_played + 1) if is_over else table
