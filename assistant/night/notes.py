"""Short texts that exports and the window share."""

from collections import defaultdict
from collections.abc import Callable

from assistant.night import events as e
from assistant.night.debts import Ledger
from assistant.night.night import Night
from assistant.night.table import Adjustment, AdjustmentKind
from assistant.rules.game import Game


def format_game_name(game: Game, translate: Callable[[str], str]) -> str:
    return translate("Toppan") if game is Game.TOPPAN else translate("Kyūtenhan")


def format_signed(points: int) -> str:
    return f"{points:+,}".replace("-", "−") if points else "±0"


def format_ledger_title(ledger: Ledger, translate: Callable[[str], str]) -> str:
    if len(ledger.weights) == 1:
        return format_game_name(ledger.game, translate)
    return translate("Both games (1 Kyūtenhan point = {rate})").format(rate=f"{ledger.weights[Game.KYUTENHAN]:,}")


def format_carryover_note(translate: Callable[[str], str]) -> str:
    return translate("This night is settled in the season. See Season for what is still unpaid.")


def format_adjustment(adjustment: Adjustment, translate: Callable[[str], str] = str) -> str:
    if adjustment.kind is AdjustmentKind.COUNT:
        changes = ", ".join(f"{name} {format_signed(points)}" for name, points in adjustment.chips.items())
        text = translate("Chip count accepted: {changes}").format(changes=changes)
    else:
        (payer, _), (payee, points) = adjustment.chips.items()
        is_loan = adjustment.kind is AdjustmentKind.LOAN
        template = (
            translate("{payer} lends {payee} {points}") if is_loan else translate("{payer} gives {payee} {points}")
        )
        text = template.format(payer=payer, payee=payee, points=f"{points:,}")
    return f"{text} ({adjustment.note})" if adjustment.note else text


def list_bank_events(night: Night) -> list[dict[str, object]]:
    """Return each bid, new bank, exchange and voluntary retirement, with `after_hand` and the person's `name`."""
    items: list[dict[str, object]] = []
    dealer, names = "", night.table.current_names
    for hand_count, event in night.iter_bank_events():
        if not isinstance(event, e.Roll):
            dealer = event.name if isinstance(event, e.TakeBank) else dealer
            name = getattr(event, "name", dealer)
            items.append({"after_hand": hand_count} | event.model_dump() | {"name": names.get(name, name)})
    return items


def format_bank_events(night: Night, translate: Callable[[str], str] = str) -> dict[object, list[str]]:
    """Return descriptions of `list_bank_events`, keyed by the number of hands played before them."""
    templates: dict[object, str] = {
        "bid": translate("{name} bids {points}"),
        "take_bank": translate("{name} banks {points}"),
        "exchange": translate("{name} exchanges {points}"),
        "retire": translate("{name} retires"),
    }
    texts: dict[object, list[str]] = defaultdict(list)
    for item in list_bank_events(night):
        points = format(item.get("points", 0), "+," if item["kind"] == "exchange" else ",")
        texts[item["after_hand"]].append(templates[item["kind"]].format(name=item["name"], points=points))
    return texts
