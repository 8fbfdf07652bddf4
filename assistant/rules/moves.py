"""The moves within a hand. `name` is that of a player or the dealer."""

from typing import Annotated, Literal

from pydantic import Field

from assistant.rules.fields import FrozenModel, PiecesText, Points, Text


class Hit(FrozenModel):
    """A face-up piece: a hit, or the dealer's first card or draw. It implies that earlier players stood."""

    kind: Literal["hit"] = "hit"
    name: Text
    piece: PiecesText


class Stand(FrozenModel):
    """The end of a turn. A holder of Under takes the win by standing, the dealer too."""

    kind: Literal["stand"] = "stand"
    name: Text


class Bet(FrozenModel):
    """With `points` of "?", the bet was made and its amount is not known yet. A later `Bet` supplies it."""

    kind: Literal["bet"] = "bet"
    name: Text
    points: Points | Literal["?"]


class Fold(FrozenModel):
    kind: Literal["fold"] = "fold"
    name: Text


class Challenge(FrozenModel):
    """The dealer challenges the player `name`. In Toppan this is a call."""

    kind: Literal["challenge"] = "challenge"
    name: Text


class Show(FrozenModel):
    """The hidden piece is turned up. This does not imply a challenge."""

    kind: Literal["show"] = "show"
    name: Text
    piece: PiecesText


Move = Hit | Stand | Bet | Fold | Challenge | Show
AnyMove = Annotated[Move, Field(discriminator="kind")]
