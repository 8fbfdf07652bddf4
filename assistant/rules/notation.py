"""Parsing and formatting of piece notation, for either game."""

from functools import lru_cache

from assistant.errors import MalformedError
from assistant.rules.cards import parse_cards
from assistant.rules.game import Game
from assistant.rules.piece import Piece
from assistant.rules.tiles import ANY_SUIT, RED_FIVES, parse_tiles

SUIT_SYMBOLS = str.maketrans("SHDCmps", "♠♥♦♣萬筒索", ANY_SUIT)


def parse_pieces(game: Game, text: str) -> tuple[Piece, ...]:
    return parse_cards(text) if game is Game.KYUTENHAN else parse_tiles(text)


def format_face(piece: Piece) -> str:
    """Return `piece` as it is printed on its face: 10♥, 3萬, 赤5筒, 東."""
    if piece.suit == "z":
        return "東南西北白發中"[int(piece.rank) - 1]
    return (f"赤5{piece.suit}" if piece in RED_FIVES else piece.name).translate(SUIT_SYMBOLS)


@lru_cache(maxsize=512)
def parse_piece(game: Game, text: str) -> Piece:
    pieces = parse_pieces(game, text)
    if len(pieces) != 1:
        raise MalformedError("{text} is not one piece", text=repr(text[:20]))
    return pieces[0]
