from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.errors import AmbiguousError, InputError, MalformedError
from assistant.rules.game import Game
from assistant.rules.notation import format_face, parse_pieces
from assistant.rules.piece import format_pieces
from assistant.rules.shoe import ALL_PIECES

CARDS, TILES = Game.KYUTENHAN, Game.TOPPAN


@pytest.mark.parametrize(
    ("game", "text", "expected"),
    [
        (CARDS, "as th 10d", "AS 10H 10D"),
        (CARDS, "１０Ｈ　ｊｓ", "10H JS"),
        (CARDS, "♠A 2♥️ ♢3", "AS 2H 3D"),
        (CARDS, "JS10D,?", "JS 10D ?"),
        (CARDS, "k t", "K 10"),
        (TILES, "12m5z", "1m 2m 5z"),
        (TILES, "r5m 5pr 赤5s", "0m 0p 0s"),
        (TILES, "東南西北白發中発", "1z 2z 3z 4z 5z 6z 7z 6z"),
        (TILES, "三萬 5筒 赤五索", "3m 5p 0s"),
        (TILES, "３Ｓ　？", "3s ?"),
        (TILES, "🀀🀄️🀅🀆 🀇🀐🀙 🀡", "1z 7z 6z 5z 1m 1s 1p 9p"),
        (TILES, "3m東", "3m 1z"),
    ],
)
def test_notation_variants_parse(game, text, expected):
    assert format_pieces(parse_pieces(game, text)) == expected


@pytest.mark.parametrize(
    ("game", "text"),
    [(CARDS, text) for text in ("1H", "11S", "AX", "S", "5m", "joker")]
    + [(TILES, text) for text in ("8z", "0z", "5", "m", "r3m", "AS", "🀢", "5東", "三中", "1🀇")],
)
def test_invalid_notation_is_rejected(game, text):
    with pytest.raises(MalformedError):
        parse_pieces(game, text)


def test_red_marker_between_two_fives_is_ambiguous():
    with pytest.raises(AmbiguousError):
        parse_pieces(TILES, "5mr5p")


@pytest.mark.parametrize("game", Game)
def test_every_piece_round_trips(game):
    assert parse_pieces(game, format_pieces(ALL_PIECES[game])) == ALL_PIECES[game]
    assert parse_pieces(game, " ".join(map(format_face, ALL_PIECES[game]))) == ALL_PIECES[game]


@given(st.sampled_from(Game), st.text("0159ATJKSHmpszr赤東發三萬♠🀄🀇?, ５ß\0", max_size=8))
def test_any_text_round_trips_or_raises_input_error(game, text):
    with suppress(InputError):
        pieces = parse_pieces(game, text)
        assert parse_pieces(game, format_pieces(pieces)) == pieces
