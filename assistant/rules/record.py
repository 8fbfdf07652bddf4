"""A finished hand in the hand file schema. It is settled by replaying its moves through `Hand.play`."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from assistant.errors import FieldError, IllegalError, MalformedError
from assistant.rules.fields import (
    DEALER,
    OMIT_IF_EMPTY,
    Amount,
    FrozenModel,
    Name,
    Note,
    PiecesText,
    Points,
    PositivePoints,
    Text,
    normalize_name,
)
from assistant.rules.game import Game
from assistant.rules.hand import UNKNOWN_BET, Hand
from assistant.rules.house_rules import DEFAULT_ANTE, KyutenhanRules, ToppanRules
from assistant.rules.kyutenhan.hand import KyutenhanHand
from assistant.rules.moves import Bet, Challenge, Fold, Hit, Move, Show
from assistant.rules.notation import parse_piece, parse_pieces
from assistant.rules.payments import Outcome, Payment, Settlement
from assistant.rules.piece import UNKNOWN, Piece, format_pieces
from assistant.rules.shoe import Shoe
from assistant.rules.toppan.hand import ToppanHand


class PlayerRecord(FrozenModel):
    """If `ante` is None, the player paid the table's ante. `agreed` is a result that overrules the rules."""

    name: Name
    ante: Points | None = None
    bet: Points | Literal["?"] | None = None
    hand: PiecesText
    agreed: Annotated[Amount | None, Field(exclude_if=lambda points: points is None)] = None


class KyutenhanPlayer(PlayerRecord):
    challenged: bool = False


class ToppanPlayer(PlayerRecord):
    bankroll: Points | None = None
    called_at: PositivePoints | None = None


class _Record(FrozenModel):
    game: str
    ante: PositivePoints
    dealer_name: Text | None = None
    dealer: PiecesText
    players: tuple[PlayerRecord, ...]
    note: Annotated[Note, OMIT_IF_EMPTY] = ""

    @model_validator(mode="after")
    def _validate_players(self) -> Self:
        maximum = Game(self.game).max_people - 1
        if not 1 <= len(self.players) <= maximum:
            raise FieldError("a hand has from 1 to {maximum} players", maximum=maximum)
        names = [player.name for player in self.players] + [self.dealer_name or DEALER]
        keys = [normalize_name(name) for name in names]
        for name, key in zip(names, keys, strict=True):
            if keys.count(key) > 1:
                raise FieldError("the name {name} appears twice", name=name)
        return self

    @property
    def is_overruled(self) -> bool:
        return any(player.agreed is not None for player in self.players)

    @property
    def pieces(self) -> tuple[Piece, ...]:
        """Every piece that was dealt, shown or not."""
        return parse_pieces(Game(self.game), " ".join([self.dealer, *(player.hand for player in self.players)]))

    def _get_antes(self) -> dict[str, int]:
        return {player.name: self.ante if player.ante is None else player.ante for player in self.players}

    def _parse_piece_names(self, name: str, text: str) -> list[str]:
        pieces = parse_pieces(Game(self.game), text)
        if not pieces:
            raise MalformedError("{name}'s hand is empty", name=name)
        return [piece.name for piece in pieces]


class KyutenhanRecord(_Record):
    game: Literal["kyutenhan"] = "kyutenhan"
    ante: PositivePoints = DEFAULT_ANTE[Game.KYUTENHAN]
    rules: KyutenhanRules = KyutenhanRules()
    players: tuple[KyutenhanPlayer, ...]

    def play_hand(self) -> KyutenhanHand:
        dealer = self.dealer_name or DEALER
        hand = KyutenhanHand.deal(dealer, self._get_antes(), self.ante, self.rules, Shoe(Game.KYUTENHAN))
        return hand.replay_moves(self._generate_moves(dealer))

    def _generate_moves(self, dealer: str) -> Iterator[Move]:
        up_card, *draws = self._parse_piece_names(dealer, self.dealer)
        yield Hit(name=dealer, piece=up_card)
        for player in self.players:
            hidden_piece, *hits = self._parse_piece_names(player.name, player.hand)
            yield Show(name=player.name, piece=hidden_piece)
            yield from (Hit(name=player.name, piece=card) for card in hits)
        yield from (Bet(name=player.name, points=player.bet) for player in self.players if player.bet is not None)
        yield from (Hit(name=dealer, piece=card) for card in draws)
        yield from (Challenge(name=player.name) for player in self.players if player.challenged)


class ToppanRecord(_Record):
    game: Literal["toppan"] = "toppan"
    ante: PositivePoints = DEFAULT_ANTE[Game.TOPPAN]
    bank: PositivePoints
    dora_indicator: PiecesText
    rules: ToppanRules = ToppanRules()
    players: tuple[ToppanPlayer, ...]

    def play_hand(self) -> ToppanHand:
        indicator = parse_piece(Game.TOPPAN, self.dora_indicator)
        if indicator is UNKNOWN:
            raise IllegalError("the dora indicator must be shown")
        dealer = self.dealer_name or DEALER
        hand = ToppanHand.deal(
            dealer,
            self._get_antes(),
            self.ante,
            self.rules,
            Shoe(Game.TOPPAN).draw_piece(indicator),
            bank=self.bank,
            indicator=indicator,
            bankrolls={player.name: player.bankroll for player in self.players if player.bankroll is not None},
        )
        tiles = {player.name: self._parse_piece_names(player.name, player.hand) for player in self.players}
        tiles[dealer] = self._parse_piece_names(dealer, self.dealer)
        hand = hand.replay_moves(self._generate_player_moves(tiles))
        for player in self.players:
            if (player.called_at or 0) > len(tiles[dealer]):
                raise IllegalError("{name}'s called_at is past the dealer's last tile", name=player.name)
        for tile_count, tile in enumerate(tiles[dealer], 1):
            if tile_count > 1:
                # A tile drawn with no player standing changes no payment, but must be available in the shoe.
                hand = hand.play(Hit(name=dealer, piece=tile)) if hand.standing_players else hand.mark_seen(tile)
            for player in self.players:
                if (player.called_at or (player.bet and len(tiles[dealer]))) == tile_count:
                    hand = hand.play(Challenge(name=player.name))
        # Hidden tiles are shown last, so the rules truncate each hand at its first bust or special hand.
        for name, (hidden_piece, *_) in tiles.items():
            hand = hand.play(Show(name=name, piece=hidden_piece))
        return hand

    def _generate_player_moves(self, tiles: dict[str, list[str]]) -> Iterator[Move]:
        for player in reversed(self.players):
            yield Fold(name=player.name) if player.bet is None else Bet(name=player.name, points=player.bet)
            if player.bet is None and len(tiles[player.name]) > 1:
                raise IllegalError("{name} must bet before hitting", name=player.name)
            yield from (Hit(name=player.name, piece=tile) for tile in tiles[player.name][1:])


Record = KyutenhanRecord | ToppanRecord
AnyRecord = Annotated[Record, Field(discriminator="game")]


def settle_record(record: Record) -> Settlement:
    if not record.is_overruled:
        return record.play_hand().compute_settlement()
    agreed = {player.name: player.agreed or 0 for player in record.players}
    return Settlement(
        tuple(
            Payment(name, Outcome.AGREED, (points > 0) - (points < 0), abs(points)) for name, points in agreed.items()
        )
    )


def create_record(hand: Hand) -> Record:
    """Return the public information of the finished `hand`."""
    common_fields = {
        "ante": hand.table_ante,
        "dealer_name": hand.dealer.name,
        "dealer": format_pieces(hand.dealer.pieces),
    }
    players = [
        (
            {
                "name": holding.name,
                "ante": holding.ante,
                "bet": "?" if holding.bet == UNKNOWN_BET else holding.bet,
                "hand": format_pieces(holding.pieces),
            },
            holding,
        )
        for holding in hand.players
    ]
    if isinstance(hand, ToppanHand):
        return ToppanRecord.model_validate(
            common_fields
            | {"rules": hand.rules, "bank": hand.bank, "dora_indicator": hand.indicator.name}
            | {
                "players": [
                    fields | {"bankroll": holding.bankroll, "called_at": holding.called_at}
                    for fields, holding in players
                ]
            }
        )
    assert isinstance(hand, KyutenhanHand)
    return KyutenhanRecord.model_validate(
        common_fields
        | {
            "rules": hand.rules,
            "players": [fields | {"challenged": holding.called_at is not None} for fields, holding in players],
        }
    )
