"""The host's entries while a camera watches."""

import pytest

from assistant.night import events as e
from assistant.rules.game import Game
from tests.referee.fake_table import FakeTable


@pytest.fixture
def table():
    """Aki has won 5 with an 8 against a 7, and a second challenge is still required."""
    table = FakeTable(Game.KYUTENHAN)
    table.deal_hand("7S")
    table.enter_bets(4, 2, 3)
    table.turn_up("Aki", "8C")
    return table


def test_agreed_result_answers_the_question_and_is_never_revised(table):
    table.sweep_pieces()
    assert table.question
    table.enter(e.Overrule(points={"Aki": 5}))
    table.advance_time(10)
    assert (table.net, table.question) == ({"Aki": 5, "Ben": 0, "Chie": 0, "dealer": -5}, None)


@pytest.mark.parametrize("is_hand_open", [False, True])
def test_join_and_rename_take_effect_once_the_hand_is_paid(table, is_hand_open):
    events = (e.Join(name="Dan"), e.Rename(name="Aki", new_name="Akira"))
    for event in events * is_hand_open:
        table.enter(event)
    table.turn_up("Ben", "2C")
    table.sweep_pieces()
    for event in events * (not is_hand_open):
        table.enter(event)
    table.advance_time(10)
    assert table.night.table.balances == {"Oya": -2, "Akira": 5, "Ben": -3, "Chie": 0, "Dan": 0}
    assert (table.net["Akira"], table.question) == (5, None)


@pytest.mark.parametrize("game", Game)
def test_pieces_on_the_table_change_nothing_after_the_night_has_ended(game):
    table = FakeTable(game)
    table.enter(e.End())
    expected = table.night.table
    for owner, face in (("dora", "4m"), ("Aki", "back"), ("Ben", "back"), ("Chie", "back"), ("Oya", "back")):
        table.add_piece(owner, face if game is Game.TOPPAN or face == "back" else "4S")
    table.sweep_pieces()
    assert (table.night.table, table.question) == (expected, None)
