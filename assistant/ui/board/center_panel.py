"""The center of the table: Kyūtenhan's challenges, or Toppan's bank and dora."""

from PySide6.QtCore import QRectF

from assistant.night.bank import MAX_EXCHANGE_COUNT, Reign, get_min_bank
from assistant.night.table import Table
from assistant.presentation.i18n import format_amount, tr
from assistant.presentation.table_prompts import format_retirement
from assistant.rules.game import Game
from assistant.rules.hand import Hand
from assistant.rules.kyutenhan.hand import KyutenhanHand
from assistant.rules.tiles import TILES_BY_NAME, is_dora
from assistant.rules.toppan.hand import ToppanHand
from assistant.ui.board.painter import CENTER, RIGHT, Painter
from assistant.ui.theme import get_theme


def paint_center_panel(painter: Painter, box: QRectF, table: Table, hand: Hand | None) -> QRectF | None:
    """Return the dora indicator's box, for hit testing."""
    box = QRectF(box.x(), box.center().y() - 55, box.width(), 110)
    if isinstance(hand, KyutenhanHand):
        _paint_challenges(painter, box, hand)
    elif table.game is Game.KYUTENHAN:
        round_count = table.round_count
        headline = tr(
            "Round {round} of {rounds}", round=min(len(table.past_dealers) + 1, round_count), rounds=round_count
        )
        _paint_headline(
            painter, box, headline, tr("Game {game} · ante {ante}", game=table.games_played + 1, ante=table.ante)
        )
    elif table.reign:
        _paint_bank(painter, QRectF(box.x() + 30, box.y(), box.width() - 400, box.height()), table, table.reign)
        indicator = table.indicator or (hand.indicator.name if isinstance(hand, ToppanHand) else None)
        return _paint_dora(painter, QRectF(box.right() - 320, box.y(), 300, box.height()), indicator)
    elif table.seated_people:
        minimum = get_min_bank(len(table.seated_people), table.ante)
        _paint_headline(
            painter,
            box,
            format_retirement(table) or tr("Bidding for the bank"),
            tr("Minimum bank {minimum} · ante {ante}", minimum=minimum, ante=table.ante),
        )
    return None


def _paint_headline(painter: Painter, box: QRectF, headline: str, detail: str) -> None:
    painter.draw_text(box.adjusted(0, 10, 0, -46), headline, 36, align=CENTER, is_bold=True)
    painter.draw_text(box.adjusted(0, 64, 0, -14), detail, 20, align=CENTER)


def _paint_challenges(painter: Painter, box: QRectF, hand: KyutenhanHand) -> None:
    theme, challenge_count, required_count = get_theme(), hand.challenge_count, hand.required_challenges
    if hand.has_dealer_ten:
        _paint_headline(painter, box, tr("The dealer's card is a 10"), tr("The dealer pays each ante."))
        return
    headline = tr("{made} of {required} challenges made", made=challenge_count, required=required_count)
    painter.draw_text(QRectF(box.x(), box.y(), box.width(), 48), headline, 36, align=CENTER, is_bold=True)
    dot_count = max(challenge_count, required_count)
    for dot_index in range(dot_count):
        dot_box = QRectF(box.center().x() - dot_count * 15 + dot_index * 30 + 5, box.y() + 54, 20, 20)
        painter.draw_panel(
            dot_box,
            theme.accent if dot_index < challenge_count else None,
            10,
            theme.accent if dot_index < challenge_count else theme.text,
            2,
        )
    total = hand.base_challenge_count + hand.draw_count
    counts = {"base": hand.base_challenge_count, "players": len(hand.players)}
    if 2 * hand.base_challenge_count > len(hand.players) + 1:
        formula = tr("{base} (a majority of the {players} dealt in)", **counts)
    else:
        formula = tr("{base} (half of the {players} dealt in)", **counts)
    formula += tr(" + {draws} drawn by the dealer = {total}", draws=hand.draw_count, total=total)
    if total > required_count:
        formula += tr(", at most {required}", required=required_count)
    painter.draw_text(QRectF(box.x(), box.y() + 80, box.width(), 28), formula, 19, align=CENTER)


def _paint_bank(painter: Painter, box: QRectF, table: Table, reign: Reign) -> None:
    theme = get_theme()
    header = QRectF(box.x(), box.y(), box.width(), 46)
    if table.rules.toppan.exchange_counts == "hands":
        progress_text = tr("Hands {used} / {maximum}", used=reign.hand_count, maximum=MAX_EXCHANGE_COUNT)
    else:
        progress_text = tr("Exchanges {used} / {maximum}", used=reign.exchange_count, maximum=MAX_EXCHANGE_COUNT)
    header.setRight(
        header.right() - painter.draw_text(header.adjusted(0, 10, 0, 0), progress_text, 20, align=RIGHT) - 12
    )
    header.setLeft(header.x() + painter.draw_text(header.adjusted(0, 10, 0, 0), tr("Bank"), 22) + 12)
    painter.draw_number(header, format_amount(reign.bank) if reign.is_bank_known else "?", 44)
    bar = QRectF(box.x(), box.y() + 58, box.width(), 14)
    painter.draw_panel(bar, theme.seat, 7)

    def get_x(points: float) -> float:
        return bar.x() + bar.width() * min(1, points / (2.25 * reign.base))

    if reign.is_bank_known:
        painter.draw_panel(QRectF(bar.x(), bar.y(), get_x(reign.bank) - bar.x(), bar.height()), theme.accent, 7)
    half, double = reign.base // 2, 2 * reign.base
    for points, label in ((half, tr("half {points}", points=half)), (double, tr("double {points}", points=double))):
        painter.draw_panel(QRectF(get_x(points) - 2, bar.y() - 6, 4, 26), theme.text, 2)
        painter.draw_text(QRectF(get_x(points) - 95, bar.bottom() + 8, 190, 26), label, 18, align=CENTER, min_scale=0)


def _paint_dora(painter: Painter, box: QRectF, indicator: str | None) -> QRectF:
    painter.draw_text(QRectF(box.x() - 12, box.y(), 80, 24), tr("Indicator"), 16, align=CENTER)
    tile = QRectF(box.x(), box.y() + 28, 56, 75)
    painter.draw_piece(tile, Game.TOPPAN, indicator or "?")
    if indicator:
        names = [
            name for name, tile in TILES_BY_NAME.items() if is_dora(tile, TILES_BY_NAME[indicator]) and name[0] != "0"
        ]
        painter.draw_text(QRectF(box.x() + 56, box.y() + 28, 34, 75), "→", 22, align=CENTER)
        painter.draw_text(QRectF(box.x() + 92, box.y(), 200, 24), tr("Dora"), 18, is_bold=True)
        for index, name in enumerate(names):
            painter.draw_piece(QRectF(box.x() + 90 + index * 54, box.y() + 32, 51, 68), Game.TOPPAN, name)
    return tile
