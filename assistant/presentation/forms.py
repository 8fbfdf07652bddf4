"""Parsing of form input."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import count
from math import prod

from assistant.errors import InputError
from assistant.night import events as e
from assistant.night.hand_file import validate_hand
from assistant.presentation.i18n import tr, translate
from assistant.rules.game import MAX_POINTS, MIN_PEOPLE, Game
from assistant.rules.hand import Hand
from assistant.rules.house_rules import HouseRules
from assistant.rules.kyutenhan.value import evaluate_cards
from assistant.rules.notation import parse_piece, parse_pieces
from assistant.rules.payments import Factor
from assistant.rules.piece import UNKNOWN, format_half_points
from assistant.rules.record import KyutenhanPlayer, Record, ToppanPlayer, ToppanRecord
from assistant.rules.shoe import Shoe
from assistant.rules.toppan.caps import cap_payments
from assistant.rules.toppan.hand import ToppanHand
from assistant.rules.toppan.value import Value as ToppanValue
from assistant.rules.toppan.value import evaluate_tiles


def parse_amount(text: str) -> int | None:
    """Parse an integer that may have full-width digits and separators. Return None if `text` is blank."""
    normalized = re.sub(r"[,\s、]", "", unicodedata.normalize("NFKC", text)).replace("−", "-").replace("ー", "-")
    if not normalized:
        return None
    if not re.fullmatch(r"[-+]?[0-9]{1,13}", normalized) or abs(int(normalized)) > MAX_POINTS:
        raise InputError("“{text}” is not a whole number of points", text=text[:20])
    return int(normalized)


def parse_names(text: str) -> list[str]:
    """Split `text` at commas, or at spaces if it has no comma."""
    parts = re.split("[,、，､\n]", text)
    return [name.strip() for name in (parts if len(parts) > 1 else text.split()) if name.strip()]


def generate_default_name(existing_names: Collection[str]) -> str:
    """Return a name that is not in `existing_names`. It has no space, at which `parse_names` would split it."""
    names = (tr("P{number}", number=number) for number in count(len(existing_names) + 1))
    return next(name for name in names if name not in existing_names)


def create_start_events(
    game: Game, names: list[str], rules: HouseRules, points: int | None, points_by_name: Mapping[str, int] | None = None
) -> list[e.Event]:
    """Each person buys in for their entry in `points_by_name`, or else for `points`."""
    if len(names) < MIN_PEOPLE:
        raise InputError("Play needs at least {minimum} people", minimum=MIN_PEOPLE)
    joins = (e.Join(name=name, points=(points_by_name or {}).get(name, points)) for name in names)
    return [e.Start(game=game), e.SetRules(rules=rules), *joins]


def suggest_agreed_points(hand: Hand) -> dict[str, int]:
    """Return each player's result as far as the rules decide it, and otherwise 0."""
    payments = hand.result.payments if hand.result else filter(None, map(hand.find_payment, hand.players))
    if isinstance(hand, ToppanHand) and not hand.result:
        bankrolls = {player.name: player.bankroll for player in hand.players if player.bankroll is not None}
        payments = cap_payments(list(payments), hand.bank, bankrolls, hand.rules)
    return {player.name: 0 for player in hand.players} | {payment.name: payment.points for payment in payments}


@dataclass
class PlayerForm:
    name: str = ""
    hand: str = ""
    ante: str = ""
    bet: str = ""
    challenged: bool = False
    called_at: str = ""
    bankroll: str = ""


@dataclass
class HandForm:
    """The fields of a hand file, as text. A player row with no pieces is ignored."""

    game: Game
    rules: dict[str, object]
    players: list[PlayerForm]
    ante: str = ""
    dealer: str = ""
    dealer_name: str | None = None
    bank: str = ""
    dora_indicator: str = ""

    def to_record(self) -> Record:
        is_toppan = self.game is Game.TOPPAN
        fields: dict[str, object] = {"game": self.game.value, "rules": self.rules, "ante": parse_amount(self.ante)}
        fields |= {"dealer": self.dealer, "dealer_name": self.dealer_name}
        if is_toppan:
            if not (self.bank.strip() and self.dora_indicator.strip()):
                raise InputError("Fill in the bank and the dora indicator")
            fields |= {"bank": parse_amount(self.bank), "dora_indicator": self.dora_indicator}
        fields["players"] = [
            {
                "name": player.name.strip() or tr("Player {number}", number=number),
                "hand": player.hand,
                "ante": parse_amount(player.ante),
                "bet": "?" if player.bet.strip() in ("?", "？") else parse_amount(player.bet),
            }
            | (
                {"called_at": parse_amount(player.called_at), "bankroll": parse_amount(player.bankroll)}
                if is_toppan
                else {"challenged": player.challenged}
            )
            for number, player in enumerate(self.players, 1)
            if player.hand.strip()
        ]
        return validate_hand({key: value for key, value in fields.items() if value is not None})


def price_holding(form: HandForm, player: PlayerForm) -> tuple[str, str]:
    """Return the value of one player's pieces, and what they would win, with no dealer's hand to compare."""
    pieces = parse_pieces(form.game, player.hand)
    if UNKNOWN in pieces:
        raise InputError("Name every piece to price a hand")
    has_indicator = form.game is Game.TOPPAN and form.dora_indicator.strip()
    indicator = parse_piece(form.game, form.dora_indicator) if has_indicator else UNKNOWN
    reduce(Shoe.draw_piece, (indicator, *pieces), Shoe(form.game))  # raises if the set lacks so many copies
    stake = parse_amount(player.bet) or 0
    value = evaluate_cards(pieces) if form.game is Game.KYUTENHAN else evaluate_tiles(pieces, indicator)
    if isinstance(value, ToppanValue):
        factors = value.factors
    else:
        factors = (Factor(value.special, 2),) if value.special else ()
        stake += (parse_amount(player.ante) or parse_amount(form.ante) or 0) if stake else 0
    total = format_half_points(value.half_points)
    if value.is_bust:
        return f"{total} {tr('Bust')}", ""
    multiplier = prod(factor.multiplier for factor in factors)
    terms = [f"{stake:,}" if stake else tr("the stake"), *(f"{count} {translate(bonus)}" for bonus, count in factors)]
    calculation = " × ".join(terms) + (f" = {stake * multiplier:,}" if stake and factors else "")
    return f"{total}  ×{multiplier:,}", tr("A win pays {amount}", amount=calculation)


def create_blank_form(game: Game, rules: HouseRules) -> HandForm:
    game_rules = rules.kyutenhan if game is Game.KYUTENHAN else rules.toppan
    return HandForm(
        game, game_rules.model_dump(), [PlayerForm(challenged=True) for _ in range(4)], str(rules.get_ante(game))
    )


def create_form(record: Record) -> HandForm:
    def format_points(points: int | str | None) -> str:
        return "" if points is None else str(points)

    def create_player_form(player: KyutenhanPlayer | ToppanPlayer) -> PlayerForm:
        common_fields = (player.name, player.hand, format_points(player.ante), format_points(player.bet))
        if isinstance(player, KyutenhanPlayer):
            return PlayerForm(*common_fields, challenged=player.challenged)
        return PlayerForm(
            *common_fields, called_at=format_points(player.called_at), bankroll=format_points(player.bankroll)
        )

    players = [create_player_form(player) for player in record.players]
    form = HandForm(Game(record.game), record.rules.model_dump(), players, str(record.ante), record.dealer)
    form.dealer_name = record.dealer_name
    if isinstance(record, ToppanRecord):
        form.bank, form.dora_indicator = str(record.bank), record.dora_indicator
    return form
