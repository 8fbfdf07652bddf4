"""The view model of the counter."""

from collections import Counter

from assistant.night.table import Table
from assistant.presentation.i18n import tr
from assistant.rules.shoe import ALL_PIECES, Shoe
from assistant.rules.tiles import EAST


def tally_values(shoe: Shoe) -> dict[str, int]:
    """Return the number of unseen pieces of each value, lowest first. 東 has two values, so it comes last, alone."""
    unseen, tally = shoe.get_unseen_pieces(), Counter[str]()
    for piece in sorted(set(ALL_PIECES[shoe.game]), key=lambda piece: (piece == EAST, piece.half_points)):
        tally["東" if piece == EAST else str(piece.half_points // 2 or "½")] += unseen[piece]
    return dict(tally)


def format_counter_warning(table: Table) -> str:
    """Say in what way the counter is incomplete, if it is."""
    if table.is_count_incomplete:
        return tr("Incomplete: only showdowns were entered")
    return tr("Some suits were not entered: go by the values") if table.shoe.has_suitless_pieces else ""
