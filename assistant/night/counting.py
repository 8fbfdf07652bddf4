"""Events that change the shoe: the dora indicator, pieces seen outside a holding, and shuffles."""

from dataclasses import replace

from assistant.errors import IllegalError
from assistant.night.events import Dora
from assistant.night.table import Table
from assistant.rules.game import Game
from assistant.rules.notation import parse_piece
from assistant.rules.piece import UNKNOWN
from assistant.rules.shoe import Shoe
from assistant.rules.toppan.hand import ToppanHand


def apply_dora(table: Table, event: Dora) -> Table:
    if not table.reign or bool(table.indicator) != event.instead:
        raise IllegalError("no dora indicator is due")
    tile = parse_piece(table.game, event.piece)
    if tile is UNKNOWN:
        raise IllegalError("the dora indicator must be shown")
    seen = list(table.base_shoe.seen)
    if table.indicator:
        seen.remove(table.indicator)
    return replay_current_hand(
        replace(table, indicator=tile.name, base_shoe=replace(table.base_shoe, seen=tuple(seen)).draw_piece(tile))
    )


def apply_shuffle(table: Table, *, is_before_deal: bool = False) -> Table:
    if table.hand and not is_before_deal:
        return replace(table, is_shuffle_requested=True)
    indicator = None if table.rules.toppan.dora_redraw == "shuffle" and not table.hand else table.indicator
    shoe = Shoe(table.game, (indicator,) if indicator else ())
    table = replace(
        table,
        indicator=indicator,
        base_shoe=shoe,
        last_shuffled_hand=table.hands_played,
        is_shuffle_requested=False,
        is_count_incomplete=table.is_count_incomplete and bool(table.hand),
    )
    return replay_current_hand(table)


def mark_seen(table: Table, piece_text: str) -> Table:
    piece = parse_piece(table.game, piece_text)
    if table.hand:
        return replace(table, hand=table.hand.mark_seen(piece_text), base_shoe=table.base_shoe.draw_piece(piece))
    return reset_shoe_if_due(replace(table, base_shoe=table.base_shoe.reveal_piece(piece)))


def reset_shoe_if_due(table: Table) -> Table:
    """Restore the full deck if the house rules shuffle after every round."""
    is_reset_due = table.game is Game.KYUTENHAN and table.rules.kyutenhan.reshuffle == "every_round"
    if not is_reset_due:
        return table
    return replace(table, base_shoe=Shoe(table.game), last_shuffled_hand=table.hands_played, is_count_incomplete=False)


def replay_current_hand(table: Table) -> Table:
    """Replay the current hand, if any, with the table's `base_shoe` and `indicator`."""
    hand = table.hand
    if isinstance(hand, ToppanHand) and table.indicator:
        hand = replace(
            hand,
            initial_hand=replace(hand.initial_hand or hand, indicator=parse_piece(hand.shoe.game, table.indicator)),
        )
    return replace(table, hand=hand and hand.replay_with_shoe(table.base_shoe))
