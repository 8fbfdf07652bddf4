import pytest

from assistant.errors import IllegalError
from assistant.night import events as e
from assistant.night.table import Step
from assistant.rules.game import Game
from assistant.rules.moves import Bet, Hit
from assistant.rules.shoe import ShuffleReason
from tests.night.builders import create_night, create_toppan_night, play_toppan_hand


def assert_rejected(night, expected_message, *events):
    with pytest.raises(IllegalError, match=expected_message):
        night.enter(*events)


def test_tied_dice_require_another_roll():
    night = create_night(Game.TOPPAN)
    assert_rejected(night, "roll the dice", e.Bid(name="Ann", points=4000))
    night.enter(e.Roll(rolls={"Ann": 4, "Bo": 5, "Cy": 5}))
    assert (night.table.step, night.table.dice_leaders) == (Step.ROLL, ["Bo", "Cy"])
    night.enter(e.Roll(rolls={"Bo": 1, "Cy": 2}))
    assert (night.table.step, night.table.dice_leaders) == (Step.AUCTION, ["Cy"])


def test_provisional_dealer_must_afford_minimum_bank():
    night = create_night(Game.TOPPAN, ())
    night.enter(*(e.Join(name=name, points=3999) for name in ("Ann", "Bo", "Cy")))
    assert night.table.step is Step.BUY_IN
    night.enter(e.BuyIn(name="Bo", points=1), e.Roll(rolls={"Ann": 6, "Bo": 1, "Cy": 3}))
    assert night.table.dice_leaders == ["Bo"]


def test_auction_validates_bids():
    night = create_night(Game.TOPPAN)
    night.enter(e.Roll(rolls={"Ann": 6}))
    assert_rejected(night, "only the provisional dealer", e.TakeBank(name="Bo", points=4000))
    assert_rejected(night, "at least 4000", e.Bid(name="Ann", points=3999))
    night.enter(e.Bid(name="Ann", points=4000))
    assert_rejected(night, "steps of 1000", e.Bid(name="Bo", points=5500))
    assert_rejected(night, "more than Bo's bankroll", e.Bid(name="Bo", points=21_000))
    night.enter(e.Bid(name="Bo", points=6000))
    assert_rejected(night, "highest bid is Bo's", e.TakeBank(name="Ann", points=4000))
    night.enter(e.TakeBank(name="Bo", points=6000))
    table = night.table
    assert (table.dealer, table.reign.bank, table.get_points("Bo"), table.step) == ("Bo", 6000, 20_000, Step.DORA)


def test_dealer_continues_until_bank_is_halved():
    night = create_toppan_night()
    play_toppan_hand(night, bet=1999)
    assert_rejected(night, "must go on", e.Retire())
    play_toppan_hand(night, bet=100, ante=100)
    assert (night.table.step, night.table.exchange_offers) == (Step.EXCHANGE, [4000, 8000, 16_000])
    assert_rejected(night, "exchange or retire first", e.Ante(name="Bo", points=100))
    for points in (-4000, 12_000, 0):
        assert_rejected(night, "not on offer", e.Exchange(points=points))
    assert_rejected(night, "bank 25901, over Ann's bankroll of 17901", e.Exchange(points=24_000))
    night.enter(e.Exchange(points=8000))
    assert (night.table.reign.base, night.table.get_points("Ann"), night.table.step) == (9901, 17_901, Step.ANTE)


def test_withdrawal_at_double_and_retirement_at_sixth_threshold():
    night = create_toppan_night()
    night.enter(e.BuyIn(name="Bo", points=20_000))
    for _ in range(5):
        play_toppan_hand(night, player_piece="2m", bet=3000)
        night.enter(e.Exchange(points=-4000), e.Shuffle())
    play_toppan_hand(night, player_piece="2m", bet=3000)
    assert (night.table.dealer, night.table.step, night.table.balances["Ann"]) == (None, Step.ROLL, 24_000)


def test_house_rule_retires_dealer_after_six_hands():
    night = create_toppan_night(exchange_counts="hands")
    for _ in range(6):
        assert night.table.dealer == "Ann"
        night.enter(e.Shuffle())
        play_toppan_hand(night, bet=100, ante=100)
    assert night.table.dealer is None


def test_retiring_after_no_antes_discards_indicator():
    night = create_toppan_night()
    night.enter(e.Deal(), e.Retire())
    assert (night.table.indicator, night.table.shoe.seen, night.table.hands_played) == (None, ("7s",), 0)


@pytest.mark.parametrize(
    ("redraw", "after_hand", "after_shuffle"), [("dealer", "7s", ("7s",)), ("shuffle", "7s", ()), ("hand", None, ())]
)
def test_indicator_lifetime_follows_house_rule(redraw, after_hand, after_shuffle):
    night = create_toppan_night(dora_redraw=redraw)
    play_toppan_hand(night)
    assert night.table.indicator == after_hand
    night.enter(e.Shuffle())
    assert night.table.shoe.seen == after_shuffle


def test_forced_shuffle_is_reported_at_once_and_blocks_next_deal():
    night = create_toppan_night()
    night.enter(e.Seen(piece="0m"), e.Seen(piece="0p"), e.Ante(name="Bo", points=100), e.Deal())
    night.enter(Bet(name="Bo", points=100), Hit(name="Bo", piece="0s"))
    assert (night.table.shuffle_reason, night.table.step) == (ShuffleReason.REDS, Step.PLAY)
    night.enter(e.Misdeal())
    assert_rejected(night, "shuffle first", e.Ante(name="Bo", points=100), e.Deal())


def test_shuffle_during_hand_is_deferred():
    night = create_toppan_night()
    night.enter(e.Ante(name="Bo", points=100), e.Deal(), Bet(name="Bo", points=100), Hit(name="Bo", piece="1m"))
    night.enter(e.Shuffle())
    assert night.table.shoe.seen == ("7s", "1m")
    night.enter(e.Misdeal())
    assert (night.table.shoe.seen, night.table.shoe.remaining_count) == (("7s",), 135)


def test_correcting_indicator_keeps_hand_and_seen_tiles():
    night = create_toppan_night()
    night.enter(e.Ante(name="Bo", points=100), e.Deal(), Bet(name="Bo", points=100), Hit(name="Bo", piece="1m"))
    night.enter(e.Seen(piece="0m"), e.Dora(piece="9s", instead=True))
    assert (night.table.hand.indicator.name, night.table.shoe.seen) == ("9s", ("0m", "9s", "1m"))


def test_after_void_hand_a_possibly_capped_hand_is_void():
    night = create_toppan_night()
    night.enter(e.Void())
    assert play_toppan_hand(night, bet=2001).points_by_name == {"Bo": 2001, "Ann": -2001}
    assert play_toppan_hand(night, bet=2002).record is None
