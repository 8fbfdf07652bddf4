"""Showdown-only entry."""

import pytest

from assistant.benchmark.key_count import measure_key_count
from assistant.night import events as e
from assistant.rules.game import Game
from assistant.rules.house_rules import HouseRules, KyutenhanRules


@pytest.fixture
def showdown_driver(driver):
    driver.window.change_settings(showdown_only=True)
    return driver


@pytest.mark.parametrize(("game", "people_count", "maximum"), [(Game.KYUTENHAN, 7, 20), (Game.TOPPAN, 5, 25)])
def test_simulated_hands_are_paid_correctly_in_few_keys(driver, game, people_count, maximum):
    assert 10 < measure_key_count(game, people_count, 100) <= maximum


def test_kyutenhan_hand_needs_only_the_challenged_players(showdown_driver, get_painted_texts):
    showdown_driver.start_night(names="Aki Ben Chie Dan Emi")
    showdown_driver.type_keys("Enter 52 v 10 jt u 1 36 o 4 k")
    assert {"Incomplete: only showdowns were entered", "Hand 1: pay", "I"} <= set(
        get_painted_texts(showdown_driver.window)
    )
    showdown_driver.type_keys("Enter")
    assert showdown_driver.table.balances == {"Aki": -19, "Ben": 2, "Chie": 0, "Dan": -5, "Emi": 22}
    assert not showdown_driver.table.may_need_shuffle


def test_bet_needs_enter_where_the_limit_is_over_ten(showdown_driver):
    showdown_driver.start_night()
    showdown_driver.session.enter(e.SetRules(rules=HouseRules(kyutenhan=KyutenhanRules(limit=30))))
    showdown_driver.type_keys("Enter 5 u 25 Enter 7 Enter")
    assert showdown_driver.table.balances["Ben"] == 26


def test_undo_returns_to_the_same_prompt(showdown_driver):
    showdown_driver.start_night()
    showdown_driver.type_keys("Enter 5 u 3 7")
    showdown_driver.press_shortcut("Ctrl+Z")
    assert showdown_driver.prompt.headline == "Ben's cards, the hidden one first"


def test_carried_over_deck_warns_until_it_is_shuffled(showdown_driver, get_painted_texts):
    showdown_driver.start_night()
    showdown_driver.session.enter(e.SetRules(rules=HouseRules(kyutenhan=KyutenhanRules(reshuffle="when_low"))))
    showdown_driver.type_keys("Enter 5 u 3 7 Enter")
    warning = "⚠  Some cards were not entered. Shuffle if fewer than 9 are left"
    assert warning in get_painted_texts(showdown_driver.window)
    showdown_driver.press_shortcut("Ctrl+S")
    assert warning not in get_painted_texts(showdown_driver.window)


def test_toppan_counts_dora_reds_and_easts_without_suits(showdown_driver):
    showdown_driver.start_night("toppan")
    showdown_driver.type_keys("Enter Enter 3m Enter  e 4 0p Enter  250 Enter 1z 6z  8 Enter Enter")
    assert showdown_driver.table.balances == {"Aki": -3200, "Ben": 2000, "Chie": 1200}
    assert showdown_driver.table.shoe.seen == ("3m", "4*", "0p", "1z", "6z", "8*")


def test_skipped_tile_that_could_force_a_shuffle_is_reported(showdown_driver, get_painted_texts):
    showdown_driver.start_night("toppan")
    showdown_driver.type_keys("Enter Enter 0m Enter f 0p f 3 Enter")
    assert any("Some tiles were not entered" in text for text in get_painted_texts(showdown_driver.window))
