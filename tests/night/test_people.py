import pytest

from assistant.errors import IllegalError
from assistant.night import events as e
from assistant.night.table import Step
from assistant.rules.game import MAX_POINTS, Game
from assistant.rules.house_rules import HouseRules
from assistant.rules.moves import Hit
from tests.night.builders import create_night, create_toppan_night, play_kyutenhan_hand, play_toppan_hand


def test_dealer_rotates_clockwise_and_game_ends_after_full_rotation():
    night = create_night(Game.KYUTENHAN)
    assert [(play_kyutenhan_hand(night).dealer, night.table.is_game_complete) for _ in range(4)] == [
        ("Ann", False),
        ("Bo", False),
        ("Cy", True),
        ("Ann", False),
    ]


def test_game_ends_when_last_pending_dealer_leaves():
    night = create_night(Game.KYUTENHAN, ("Ann", "Bo", "Cy", "Di"))
    for _ in range(3):
        play_kyutenhan_hand(night)
    night.enter(e.Leave(name="Di"))
    assert (night.table.is_game_complete, night.table.dealer) == (True, "Ann")


def test_dealer_rotates_when_nobody_antes():
    night = create_night(Game.KYUTENHAN)
    night.enter(e.Ante(name="Bo", points=0), e.Ante(name="Cy", points=0))
    assert (night.table.dealer, night.table.hands_played) == ("Bo", 0)


def test_stack_can_be_negative_until_buy_in():
    night = create_night(Game.KYUTENHAN, limit=100)
    play_kyutenhan_hand(night, player_piece="2H", bet=70)
    assert night.table.get_points("Bo") == -21
    night.enter(e.BuyIn(name="Bo", points=30))
    assert (night.table.get_points("Bo"), night.table.balances["Bo"]) == (9, -71)


@pytest.mark.parametrize(("reshuffle", "seen"), [("every_round", ()), ("when_low", ("6S", "7H"))])
def test_seen_cards_persist_only_with_house_rule(reshuffle, seen):
    night = create_night(Game.KYUTENHAN, reshuffle=reshuffle)
    play_kyutenhan_hand(night)
    assert night.table.shoe.seen == seen


def test_misdeal_returns_stakes_and_keeps_seen_cards():
    night = create_night(Game.KYUTENHAN, reshuffle="when_low")
    night.enter(e.Ante(name="Bo", points=3), e.Deal(), Hit(name="Ann", piece="4S"), e.Misdeal())
    table = night.table
    assert (table.dealer, table.hands_played, table.get_points("Bo")) == ("Ann", 0, 50)
    assert (table.shoe.seen, table.shoe.remaining_count) == (("4S",), 50)


def test_returning_person_keeps_points():
    night = create_night(Game.KYUTENHAN)
    play_kyutenhan_hand(night)
    night.enter(e.Leave(name="Bo"))
    assert (night.table.step, night.table.dealer) == (Step.PEOPLE, "Cy")
    night.enter(e.Join(name="ＢＯ"))
    assert (night.table.get_points("Bo"), len(night.table.people)) == (53, 3)


def test_moving_to_occupied_seat_swaps_people():
    night = create_night(Game.KYUTENHAN)
    night.enter(e.Sit(name="Cy", seat=2))
    assert night.table.players == ["Cy", "Bo"]


def test_points_are_per_game_and_balances_sum_over_games():
    night = create_toppan_night()
    play_toppan_hand(night)
    night.enter(e.Start(game=Game.KYUTENHAN))
    play_kyutenhan_hand(night)
    assert (night.table.get_points("Bo"), night.table.balances["Bo"]) == (53, 1003)
    night.enter(e.Start(game=Game.TOPPAN))
    assert (night.table.get_points("Bo"), night.table.step) == (21_000, Step.ROLL)


def test_new_house_rules_do_not_change_played_hands():
    night = create_night(Game.KYUTENHAN)
    played = play_kyutenhan_hand(night, bet=10)
    night.enter(e.SetRules(rules=HouseRules.model_validate({"kyutenhan": {"limit": 2}})))
    assert night.get_hands() == [played]
    assert night.table.balances["Bo"] == 11


@pytest.mark.parametrize(
    ("events", "expected_message"),
    [
        ([e.Join(name="ann")], "already at the table"),
        ([e.Join(name="Di", seat=2)], "seat 2 is taken"),
        ([e.Join(name=f"P{n}") for n in range(10)], "at most 12"),
        ([*(e.Join(name=f"P{n}") for n in range(6)), e.Start(game=Game.TOPPAN)], "at most 8"),
        ([e.Leave(name="Di")], "not at the table"),
        ([e.BuyIn(name="Bo", points=MAX_POINTS - 100)], "buy-ins may not pass"),
        ([e.Ante(name="Ann", points=1)], "dealer does not ante"),
        ([e.Ante(name="Bo", points=1), e.Deal(), e.Leave(name="Cy")], "finish the hand"),
        ([e.Leave(name="Bo"), e.Leave(name="Cy"), e.Void()], "no hand"),
        ([e.Retire()], "only Toppan"),
    ],
)
def test_rejected_entry_changes_nothing(events, expected_message):
    night = create_night(Game.KYUTENHAN)
    before = night.table
    with pytest.raises(IllegalError, match=expected_message):
        night.enter(*events)
    assert (night.table, len(list(night.iter_entries()))) == (before, 1)
