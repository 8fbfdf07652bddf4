"""The 52 cards, and the parser for their notation."""

import re
import unicodedata

from assistant.errors import MalformedError
from assistant.rules.piece import UNKNOWN, Piece

RANKS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
SUITS = ("S", "H", "D", "C")


def _create_card(rank: str, suit: str) -> Piece:
    return Piece(rank + suit, rank, suit, 1 if rank in ("J", "Q", "K") else 2 * (RANKS.index(rank) + 1))


DECK = tuple(_create_card(rank, suit) for suit in SUITS for rank in RANKS)

_SYMBOL_TRANSLATION = str.maketrans("♠♥♦♣♤♡♢♧,、", "SHDCSHDC  ", "\ufe0e\ufe0f") | {ord("T"): "10"}
_RANK_PATTERN = "10|[2-9AJQK]"
_CARD_PATTERN = re.compile(rf"({_RANK_PATTERN})([SHDC])|([SHDC])({_RANK_PATTERN})|\?")


def parse_cards(text: str) -> tuple[Piece, ...]:
    cards = []
    for raw_token in unicodedata.normalize("NFKC", text).upper().split():
        for token in raw_token.translate(_SYMBOL_TRANSLATION).split():
            if token in RANKS:
                cards.append(_create_card(token, ""))
            elif _CARD_PATTERN.sub("", token):
                raise MalformedError("{text} is not a card", text=raw_token[:20])
            else:
                cards += [
                    _create_card(rank or trailing_rank, suit or leading_suit) if rank or trailing_rank else UNKNOWN
                    for rank, suit, leading_suit, trailing_rank in _CARD_PATTERN.findall(token)
                ]
    return tuple(cards)
