"""House rules. Each default is the first value that the rules page gives."""

from typing import Literal

from assistant.rules.fields import FrozenModel, PositivePoints
from assistant.rules.game import Game

DEFAULT_ANTE = {Game.KYUTENHAN: 1, Game.TOPPAN: 100}
DEFAULT_BUY_IN = {Game.KYUTENHAN: 50, Game.TOPPAN: 20_000}


class KyutenhanRules(FrozenModel):
    """`limit` replaces ten times the table's ante where the basis is the table."""

    limit_basis: Literal["table", "own"] = "table"
    limit: PositivePoints | None = None
    quota_after_draw: Literal["half", "majority"] = "half"
    both_bust: Literal["player", "dealer"] = "player"
    reshuffle: Literal["every_round", "when_low"] = "every_round"


class ToppanRules(FrozenModel):
    exchange_counts: Literal["thresholds", "hands"] = "thresholds"
    dora_redraw: Literal["dealer", "shuffle", "hand"] = "dealer"
    dealer_bust_pays: Literal["bet", "with_dora"] = "bet"
    chip_unit: PositivePoints = 1
    capped_remainder: Literal["dealer", "players"] = "dealer"


class HouseRules(FrozenModel):
    """The settings of both games."""

    kyutenhan_ante: PositivePoints = DEFAULT_ANTE[Game.KYUTENHAN]
    toppan_ante: PositivePoints = DEFAULT_ANTE[Game.TOPPAN]
    kyutenhan: KyutenhanRules = KyutenhanRules()
    toppan: ToppanRules = ToppanRules()

    def get_ante(self, game: Game) -> int:
        return self.kyutenhan_ante if game is Game.KYUTENHAN else self.toppan_ante

    def with_chip_unit(self, points: int) -> HouseRules:
        toppan = ToppanRules.model_validate(self.toppan.model_dump() | {"chip_unit": points})
        return self.model_copy(update={"toppan": toppan})
