import pytest

from assistant.errors import IllegalError, InputError
from assistant.night.hand_file import validate_hand
from assistant.rules.game import Game
from assistant.rules.hand import LegalMove, Phase
from assistant.rules.house_rules import ToppanRules
from assistant.rules.moves import Bet, Challenge, Fold, Hit, Show, Stand
from assistant.rules.record import settle_record
from assistant.rules.shoe import Shoe
from assistant.rules.tiles import TILES_BY_NAME
from assistant.rules.toppan.hand import ToppanHand


def settle_hand(dealer, *players, bank=10**6, indicator="7s", **rules):
    """By default, each player antes 100 and bets 300, and eights are dora."""
    players = [{"hand": player} if isinstance(player, str) else player for player in players]
    players = [{"name": f"P{n}", "bet": 300} | player for n, player in enumerate(players, 1)]
    fields = {"bank": bank, "dora_indicator": indicator, "dealer": dealer, "rules": rules, "players": players}
    return settle_record(validate_hand({"game": "toppan"} | fields))


def deal_hand(shoe=None):
    shoe = shoe or Shoe(Game.TOPPAN, ("7s",))
    antes = {"Ann": 100, "Bo": 100}
    return ToppanHand.deal(
        "Di", antes, 100, ToppanRules(), shoe, bank=4000, indicator=TILES_BY_NAME["7s"], bankrolls={}
    )


@pytest.mark.parametrize(
    ("dealer", "hand", "points"),
    [
        ("6m", "7m", 300),
        ("7m", "6m", -400),
        ("7m", "34p", -100),
        ("9m", "1z", 300),  # 東 alone is 10
        ("2m", "1z1p", -400),  # and here 0.5
        ("6m", "8p", 600),
        ("4m", "0p", 600),
        ("8m", "6p", -700),
        ("0m2p", "6p", -700),
        ("8m", "8p", -100),
        ("9m", "8p", -400),  # dora count only in a winning hand
        ("9m", "64p5z", 600),
        ("9m", "82p1z", 1200),
        ("9m", "15z", 2400),
        ("9m", "51z", 2400),
        ("9m", "11z", 9600),
        ("9m", "0m0p0s", 19200),
        ("9m", "0m0p5s", -400),
        ("9m", "23456z", 600),
        ("9m", "23456z1m", 1200),
        ("9m", "23456z11m", 2400),
        ("9m", "23456z8p", 1200),  # Toppan with a dora, and no longer Under
        ("9m", "23456z9p", -400),
        ("9m", "15z99p", 2400),  # shown late
        ("9m", "92p0m0s", -400),
        ("99m", "8p", 300),
        ("99m", "99p", -400),
        ("99m", "?", 300),
        ("88m", "?99p", -400),
        ("15z", "9p1m", -2500),
        ("11z", "9p", -9700),
        ("23456z", "9p1m", -700),
        ("0m0p0s", "9p", -19300),
        ("11z", "64p5z", 600),  # the player had already won
        ("????", "99p", -400),
        ("2m", "99p????", -400),
    ],
)
def test_showdown_payment(dealer, hand, points):
    assert settle_hand(dealer, hand).net == {"P1": points, "dealer": -points}


@pytest.mark.parametrize(
    ("indicator", "hand", "multiplier"),
    [
        ("9p", "1m1s", 4),
        ("4m", "0s", 4),
        ("0m", "6s", 2),
        ("4z", "2z5z3m", 2),
        ("5z", "2z5z7z", 4),
        ("1z", "2m", 1),
        ("1m", "2z3z", 1),
        ("4p", "0m0p0s", 512),
    ],
)
def test_dora_multiplier(indicator, hand, multiplier):
    dealer = "6z" if indicator != "5z" else "4z"
    assert settle_hand(dealer, hand, indicator=indicator).net["P1"] == 300 * multiplier


def test_fold_with_hidden_tile_costs_the_ante():
    assert settle_hand("?", {"hand": "?", "bet": None, "ante": 250}).net == {"P1": -250, "dealer": 250}


def test_dealer_bust_house_rule_pays_dora():
    assert settle_hand("99m", "8p", "0s", "3s", dealer_bust_pays="with_dora").net["dealer"] == -1500


def test_call_compares_dealer_tiles_at_call_time():
    net = settle_hand("4m 3m 9m", {"hand": "3p", "called_at": 1}, {"hand": "7p", "called_at": 2}, "2p").net
    assert net == {"P1": -400, "P2": -100, "P3": 300, "dealer": 200}


def test_winnings_are_capped_at_initial_bank():
    players = "11z", "64p5z", "2m"
    assert settle_hand("9m", *players, bank=5000).net == {"P1": 4705, "P2": 294, "P3": -400, "dealer": -4599}
    assert settle_hand("9m", *players, bank=5000, chip_unit=100).net == {
        "P1": 4700,
        "P2": 200,
        "P3": -400,
        "dealer": -4500,
    }


@pytest.mark.parametrize(
    ("bets", "bank", "rules", "expected_losses"),
    [
        ((300, 300, 300), 1000, {}, [334, 333, 333]),  # a tie goes by seat
        ((100, 300, 600), 1000, {}, [154, 308, 538]),  # 153.8, 307.7 and 538.5
        ((100, 300, 600), 1000, {"capped_remainder": "players"}, [153, 307, 538]),
        ((300, 300, 300), 1050, {"chip_unit": 100}, [400, 350, 300]),  # no more than the shortfall
        ((150, 150, 150), 700, {"chip_unit": 100}, [250, 250, 200]),  # no more than the uncut loss
    ],
)
def test_losers_pay_remainder_of_capped_win(bets, bank, rules, expected_losses):
    players = [{"hand": f"2{suit}", "bet": bet} for suit, bet in zip("mps", bets, strict=True)]
    assert [-payment.points for payment in settle_hand("9m", *players, bank=bank, **rules).payments] == expected_losses


def test_losses_are_capped_by_bankroll_then_bank():
    settlement = settle_hand("11z", {"hand": "9p", "bankroll": 2300}, "9s", bank=6000)
    assert settlement.net == {"P1": -1150, "P2": -4850, "dealer": 6000}
    assert settlement.payments[0].format_reason() == (
        "the dealer's special hand: 100 ante + 300 × 32 Wahrheit = 9,700, "
        "cut to 2,300 by the bankroll, cut to 1,150 by the bank"
    )


def test_payment_reason_lists_factors_and_cap():
    payment = settle_hand("9m", {"hand": "82p5z", "bet": 500}, bank=1500).payments[0]
    assert payment.format_reason() == "a special hand: 500 × 2 Toppan × 2 dora = 2,000, cut to 1,500 by the bank"


@pytest.mark.parametrize(
    ("dealer", "players", "expected_message"),
    [
        ("6m", [{"hand": "2p", "bet": 1001}], "limit of 1000"),
        ("6m", [{"hand": "2p", "bet": 99}], "minimum of 100"),
        ("6m", [{"hand": "2p", "ante": 99}], "less than the table's 100"),
        ("6m", [{"hand": "2p", "bankroll": 399}], "over the bankroll"),
        ("6m", [{"hand": "2p", "bankroll": 199, "bet": None}], "over half the bankroll"),
        ("6m", [{"hand": "23p", "bet": None}], "must bet before hitting"),
        ("6m", [{"hand": "2p", "called_at": 2}], "past the dealer's last tile"),
        ("6m", [{"hand": "3p", "bet": None, "called_at": 1}, "2p"], "P1 is not standing"),
        ("23456z1m", [{"hand": "9p", "called_at": 5}, "2p"], "holds Under cannot call"),
        ("0m", ["0m"], "only one 0m"),
        ("5m", ["5m", "55m"], "only 3 of 5m"),
        ("7s", ["7s", "7s", "7s"], "only 4 of 7s"),
        ("6m", ["?"], "P1's hidden tile"),
        ("99m", ["?5p"], "P1's hidden tile"),
        ("?", ["5p"], "dealer's hidden tile"),
        ("?" * 30, ["?" * 30], "P1's hidden tile"),
        ("?" * 30, ["5p"], "dealer's hidden tile"),
        ("6m", ["?"] * 8, "from 1 to 7 players"),
    ],
)
def test_invalid_hand_is_rejected(dealer, players, expected_message):
    with pytest.raises(InputError, match=expected_message):
        settle_hand(dealer, *players)


def test_phase_and_turn_after_each_move():
    hand = deal_hand()
    for phase, turn, move in [
        (Phase.PLAYERS, "Bo", Bet(name="Bo", points=200)),
        (Phase.PLAYERS, "Bo", Hit(name="Bo", piece="3p")),
        (Phase.PLAYERS, "Bo", Bet(name="Ann", points=100)),
        (Phase.PLAYERS, "Ann", Stand(name="Ann")),
        (Phase.DEALER, "Di", Challenge(name="Bo")),
        (Phase.DEALER, "Di", Show(name="Bo", piece="4p")),
        (Phase.DEALER, "Di", Hit(name="Di", piece="4m")),
        (Phase.DEALER, "Di", Challenge(name="Ann")),
        (Phase.SHOW, "Ann", Show(name="Ann", piece="9p")),
        (Phase.SHOW, "Di", Show(name="Di", piece="6m")),
    ]:
        assert (hand.phase, hand.turn, hand.result) == (phase, turn, None)
        assert LegalMove(move.kind, move.name) in hand.legal_moves
        hand = hand.play(move)
    assert (hand.phase, hand.legal_moves) == (Phase.OVER, ())
    assert hand.result.net == {"Ann": -200, "Bo": 200, "dealer": 0}


def test_out_of_order_moves_are_rejected():
    for move in (Hit(name="Bo", piece="1m"), Show(name="Bo", piece="1m"), Bet(name="Ann", points=100)):
        with pytest.raises(IllegalError, match="Bo must bet or fold first"):
            deal_hand().play(move)
    with pytest.raises(IllegalError, match="may not fold after betting"):
        deal_hand().replay_moves([Bet(name="Bo", points=100), Fold(name="Bo")])


def test_dealer_with_under_can_only_stand_or_hit():
    hand = deal_hand().replay_moves(
        [Fold(name="Bo"), Bet(name="Ann", points=100), Show(name="Di", piece="2z")]
        + [Hit(name="Di", piece=tile) for tile in ("3z", "4z", "5z", "6z")]
    )
    assert {option.kind for option in hand.legal_moves} == {"hit", "stand", "show"}
    assert hand.play(Stand(name="Di")).result.net == {"Ann": -300, "Bo": -100, "dealer": 400}


def test_used_tiles_are_reshuffled_when_shoe_is_empty():
    hand = deal_hand(Shoe(Game.TOPPAN, ("7s", "0m"), hidden_count=131))
    hand = hand.replay_moves([Bet(name="Bo", points=100), Hit(name="Bo", piece="0m")])
    assert hand.shoe == Shoe(Game.TOPPAN, ("7s", "0m"), hidden_count=3)
