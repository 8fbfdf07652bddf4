import pytest

from assistant.errors import IllegalError, InputError
from assistant.night.hand_file import validate_hand
from assistant.rules.game import Game
from assistant.rules.hand import LegalMove, Phase
from assistant.rules.house_rules import KyutenhanRules
from assistant.rules.kyutenhan.hand import KyutenhanHand
from assistant.rules.moves import Bet, Challenge, Fold, Hit, Show, Stand
from assistant.rules.record import settle_record
from assistant.rules.shoe import Shoe


def settle_hand(dealer, *players, ante=1, **rules):
    """By default, each player antes the table's ante, bets 2 and is challenged."""
    players = [{"hand": player} if isinstance(player, str) else player for player in players]
    players = [{"name": f"P{n}", "bet": 2, "challenged": True} | player for n, player in enumerate(players, 1)]
    return settle_record(
        validate_hand({"game": "kyutenhan", "ante": ante, "dealer": dealer, "rules": rules, "players": players})
    )


def deal_hand(shoe=None):
    antes = {"Ann": 1, "Bo": 2, "Cy": 1}
    return KyutenhanHand.deal("Di", antes, 1, KyutenhanRules(), shoe or Shoe(Game.KYUTENHAN))


@pytest.mark.parametrize(
    ("dealer", "hand", "points", "expected_reason"),
    [
        ("6S", "7H", 3, "7 beats the dealer's 6: a stake of 3"),
        ("6S", "5H KD", -3, "5.5 loses to the dealer's 6: a stake of 3"),
        ("6S", "AH 5D", 3, "a tie at 6 goes to the player: a stake of 3"),
        ("9S QS", "4H 5D JC", 6, "a special hand: 3 × 2 Natural = 6"),
        ("9S QS", "10H JC", 6, "a special hand: 3 × 2 Jack-Ten = 6"),
        ("9S QS", "JC 10H", 6, "a special hand: 3 × 2 Jack-Ten = 6"),
        ("9S QS", "9H", -3, "9 loses to the dealer's 9.5: a stake of 3"),
        ("KS", "QC 10H", -3, "bust: a stake of 3"),
        ("KS", "10H", -3, "bust: a stake of 3"),
        ("KS", "10H JC AD", -3, "bust: a stake of 3"),
        ("JS 10S", "KH", 3, "the dealer is bust: a stake of 3"),
        ("8S 8H", "9D KC", 6, "a special hand: 3 × 2 Natural = 6"),
        ("8S 8H", "7D 7C", 3, "both are bust: a stake of 3"),
        ("6S", "? 8H 7C", -3, "bust: a stake of 3"),
        ("8S 8H", "?", 3, "whatever the hidden piece is: 3"),
    ],
)
def test_showdown_payment_and_reason(dealer, hand, points, expected_reason):
    settlement = settle_hand(dealer, hand)
    assert settlement.net == {"P1": points, "dealer": -points}
    assert settlement.payments[0].format_reason() == expected_reason


def test_both_bust_house_rule_pays_dealer():
    assert settle_hand("8S 8H", "7D 7C", both_bust="dealer").net["P1"] == -3


def test_dealer_ten_pays_each_ante():
    unplayed_hand = {"hand": "?", "bet": None, "challenged": False}
    settlement = settle_hand("10C", unplayed_hand, unplayed_hand | {"ante": 4})
    assert (settlement.net, settlement.required_challenges) == ({"P1": 1, "P2": 4, "dealer": -5}, 0)


def test_unchallenged_bust_pays_nothing():
    assert settle_hand("6S", "2H", {"hand": "? 8D 8C", "bet": 10, "challenged": False}).net == {
        "P1": -3,
        "P2": 0,
        "dealer": 3,
    }


@pytest.mark.parametrize(
    ("player_count", "draw_count", "expected_half", "expected_majority"),
    [(1, 0, 1, 1), (1, 2, 1, 1), (4, 0, 2, 2), (4, 1, 3, 4), (5, 1, 4, 4), (7, 0, 4, 4), (8, 2, 6, 7), (11, 3, 9, 9)],
)
def test_required_challenges(player_count, draw_count, expected_half, expected_majority):
    dealer = " ".join(["KS", "KH", "KD", "KC"][: draw_count + 1])
    hands = [str(2 + n // 4) for n in range(player_count)]
    assert settle_hand(dealer, *hands).required_challenges == expected_half
    assert settle_hand(dealer, *hands, quota_after_draw="majority").required_challenges == expected_majority


@pytest.mark.parametrize(
    ("settings", "maximum"), [({}, 10), ({"ante": 2}, 20), ({"limit": 4}, 4), ({"limit_basis": "own"}, 30)]
)
def test_bet_limit(settings, maximum):
    assert settle_hand("2S", {"hand": "3S", "ante": 3, "bet": maximum}, **settings).net["P1"] == 3 + maximum
    with pytest.raises(IllegalError, match=f"limit of {maximum}$"):
        settle_hand("2S", {"hand": "3S", "ante": 3, "bet": maximum + 1}, **settings)


@pytest.mark.parametrize(
    ("dealer", "players", "expected_message"),
    [
        ("6S", [{"hand": "2H", "challenged": False}], "1 required, 0 made"),
        ("6S", ["AH 10D 2C"], "a hit of 10 ends P1's turn"),
        ("6S", ["6S"], "6S appears twice"),
        ("6", ["6 6", "6 6"], "only 4 of 6"),
        ("6S 7S 2S", ["2H"], "may not draw once bust"),
        ("10S", ["2H"], "the dealer's 10 ended the round"),
        ("6S", ["? 3H"], "P1's hidden card decides"),
        ("6S", ["? 10H"], "P1's hidden card decides"),
        ("?", ["5H"], "dealer's hidden card decides"),
        ("6S", [{"hand": "2H", "bet": None}], "P1 must bet"),
        ("6S", [{"hand": "2H", "bet": 0}], "minimum of 1"),
        ("6S", [{"hand": "2H", "ante": 0}], "ante is less"),
        ("6S", [""], "hand is empty"),
        ("6S", [], "from 1 to 11 players"),
        ("6S", ["?"] * 12, "from 1 to 11 players"),
        ("6S", ["2H", {"hand": "3H", "name": "ｐ１"}], "appears twice"),
        ("6S", [{"hand": "2H", "name": "Dealer"}], 'named "dealer"'),
        ("6S", [{"hand": "2H", "bet": True}], "whole number"),
        ("6S", [{"hand": "2H", "bankroll": 9}], "unknown key"),
    ],
)
def test_invalid_hand_is_rejected(dealer, players, expected_message):
    with pytest.raises(InputError, match=expected_message):
        settle_hand(dealer, *players)


def test_phase_and_turn_after_each_move():
    hand = deal_hand()
    for phase, turn, move in [
        (Phase.UP_CARD, "Di", Hit(name="Di", piece="4S")),
        (Phase.PLAYERS, "Ann", Hit(name="Ann", piece="9H")),
        (Phase.PLAYERS, "Bo", Hit(name="Cy", piece="2H")),
        (Phase.PLAYERS, "Cy", Stand(name="Cy")),
        (Phase.BETS, "Ann", Bet(name="Ann", points=5)),
        (Phase.BETS, "Bo", Bet(name="Bo", points=1)),
        (Phase.BETS, "Cy", Bet(name="Cy", points=1)),
        (Phase.DEALER, "Di", Challenge(name="Ann")),
        (Phase.SHOW, "Ann", Show(name="Ann", piece="KC")),
        (Phase.DEALER, "Di", Show(name="Cy", piece="7D")),
        (Phase.DEALER, "Di", Challenge(name="Bo")),
        (Phase.SHOW, "Bo", Show(name="Bo", piece="3D")),
    ]:
        assert (hand.phase, hand.turn, hand.result) == (phase, turn, None)
        assert LegalMove(move.kind, move.name) in hand.legal_moves
        hand = hand.play(move)
    assert hand.result.net == {"Ann": 12, "Bo": -3, "Cy": 0, "dealer": -9}
    assert hand.legal_moves == (LegalMove("challenge", "Cy"),)
    assert not hand.is_legal(Fold(name="Cy"))


def test_empty_deck_allows_no_hit():
    hand = deal_hand(Shoe(Game.KYUTENHAN, hidden_count=48)).play(Hit(name="Di", piece="4S"))
    assert "hit" not in {option.kind for option in hand.legal_moves}


def test_seen_cards_do_not_determine_hidden_card():
    """With every jack seen, "? 10" could only be a bust, but a shuffle may not have been entered."""
    hand = deal_hand(Shoe(Game.KYUTENHAN, ("JS", "JH", "JD", "JC"))).replay_moves(
        [Hit(name="Di", piece="4S"), Hit(name="Ann", piece="10H")]
        + [Bet(name=name, points=1) for name in ("Ann", "Bo", "Cy")]
        + [Challenge(name="Ann"), Challenge(name="Bo"), Show(name="Bo", piece="2D")]
    )
    with pytest.raises(IllegalError, match="Ann's hidden card"):
        hand.compute_settlement()
