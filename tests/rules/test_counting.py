from fractions import Fraction

import pytest

from assistant.rules.game import Game
from assistant.rules.holding_summary import HoldingSummary, summarize_holding
from assistant.rules.house_rules import KyutenhanRules, ToppanRules
from assistant.rules.kyutenhan.hand import KyutenhanHand
from assistant.rules.moves import Bet, Hit, Show
from assistant.rules.notation import parse_pieces
from assistant.rules.odds import Odds, compute_next_piece_odds
from assistant.rules.payments import Bonus
from assistant.rules.shoe import Shoe, ShuffleReason
from assistant.rules.tiles import TILES_BY_NAME
from assistant.rules.toppan.hand import ToppanHand


def play_kyutenhan_moves(*moves):
    hand = KyutenhanHand.deal("Di", {"Ann": 1}, 1, KyutenhanRules(), Shoe(Game.KYUTENHAN))
    return hand.replay_moves([Hit(name="Di", piece="2S"), *moves])


def play_toppan_moves(*moves):
    shoe = Shoe(Game.TOPPAN, ("7s",))
    hand = ToppanHand.deal(
        "Di", {"Ann": 100}, 100, ToppanRules(), shoe, bank=9, indicator=TILES_BY_NAME["7s"], bankrolls={}
    )
    return hand.replay_moves([Bet(name="Ann", points=100), *moves])


@pytest.mark.parametrize(
    ("shoe", "reason"),
    [
        (Shoe(Game.TOPPAN, ("0m", "0p", "1z", "1z", "1z")), None),
        (Shoe(Game.TOPPAN, ("0m", "0p", "0s")), ShuffleReason.REDS),
        (Shoe(Game.TOPPAN, ("1z",) * 4), ShuffleReason.EASTS),
        (Shoe(Game.TOPPAN, hidden_count=121), None),
        (Shoe(Game.TOPPAN, hidden_count=122), ShuffleReason.LOW),
        (Shoe(Game.KYUTENHAN, ("AS",), hidden_count=37), ShuffleReason.LOW),
    ],
)
def test_shuffle_reason_for_five_people(shoe, reason):
    assert shoe.get_shuffle_reason(5) is reason


def test_bare_rank_removes_one_unseen_card():
    unseen = Shoe(Game.KYUTENHAN, ("5", "5S")).get_unseen_pieces()
    assert (unseen.total(), sum(card.rank == "5" for card in unseen)) == (50, 2)


def test_replace_pieces_keeps_remaining_count():
    old_pieces, new_pieces = (parse_pieces(Game.TOPPAN, text) for text in ("5p ? 1m", "0p 2m 0s"))
    shoe = Shoe(Game.TOPPAN, ("0s", "5p", "1m"), hidden_count=1).replace_pieces(old_pieces, new_pieces)
    assert shoe == Shoe(Game.TOPPAN, ("0s", "0p", "2m"), hidden_count=1)


def test_odds_with_every_piece_shown():
    assert compute_next_piece_odds(play_kyutenhan_moves(Show(name="Ann", piece="9H")), "Ann") == Odds(
        Fraction(38, 50), {Bonus.NATURAL: Fraction(12, 50)}
    )
    assert compute_next_piece_odds(play_toppan_moves(Show(name="Ann", piece="1z")), "Ann") == Odds(
        Fraction(0), {Bonus.WAHRHEIT: Fraction(3, 134), Bonus.NATURAL: Fraction(24, 134)}
    )


def test_odds_treat_hidden_card_as_any_unseen_card():
    specials = compute_next_piece_odds(play_kyutenhan_moves(), "Ann").specials
    assert specials == {Bonus.JACK_TEN: Fraction(2 * 4 * 4, 51 * 50), Bonus.NATURAL: Fraction(2 * 4 * 12, 51 * 50)}


def test_summary_is_partial_while_a_piece_is_hidden():
    hand = play_toppan_moves(Hit(name="Ann", piece="8m"), Hit(name="Ann", piece="0p"))
    assert summarize_holding(hand, hand.players[0]) == HoldingSummary(26, is_partial=True, multiplier=4, must_show=True)
    hand = hand.play(Show(name="Ann", piece="1m"))
    assert summarize_holding(hand, hand.players[0]) == HoldingSummary(28, is_partial=False, is_bust=True)
