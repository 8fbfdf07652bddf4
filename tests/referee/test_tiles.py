import pytest

from assistant.night import events as e
from assistant.referee.questions import Answer, AnswerKind, QuestionKind
from assistant.rules.game import Game
from assistant.rules.moves import Bet, Fold
from tests.referee.fake_table import FakeTable


@pytest.fixture
def table():
    """Ben plays, then Aki. The dora are the dragons, which no hand here holds."""
    table = FakeTable(Game.TOPPAN, 3)
    table.deal_hand("5z")
    return table


def test_calls_are_judged_on_the_tiles_that_the_dealer_held(table):
    table.enter_bets(200, 300)
    table.turn_up("Ben", "4m")
    table.add_piece("Oya", "6p")
    table.turn_up("Aki", "7s")
    table.turn_up("Oya", "3s", seconds=2)
    assert table.net == {"Aki": -400, "Ben": 200, "dealer": 200}
    assert not table.asked


def test_fold_and_a_bust_are_no_calls(table):
    table.enter(Fold(name="Ben"))
    table.turn_up("Ben", "5m")
    table.enter(Bet(name="Aki", points=300))
    table.add_piece("Aki", "9m")
    table.turn_up("Aki", "7s")
    table.turn_up("Oya", "3s", seconds=2)
    assert table.net == {"Aki": -400, "Ben": -100, "dealer": 500}


def test_tile_on_its_edge_is_never_entered_however_long_it_stands(table):
    table.turn_up("Aki", "9p", seconds=10)
    table.enter_bets(200)
    table.advance_time(3)
    table.enter(Bet(name="Aki", points=100))
    table.advance_time(10)
    assert (table.night.table.shoe.seen, table.asked) == (("5z",), [])


def test_two_of_a_kind_are_two_and_a_slid_row_is_nothing_new(table):
    table.enter_bets(200)
    table.add_piece("Ben", "2m")
    table.add_piece("Ben", "2m")
    table.slide_row("Ben", 1)
    table.advance_time(5)
    assert (table.format_holding("Ben"), table.asked) == ("? 2m 2m", [])


def test_tile_that_a_resting_hand_hid_is_not_counted_again(table):
    table.enter_bets(200)
    table.add_piece("Ben", "2m")
    table.remove_piece("Ben", 1)
    table.advance_time(8)
    table.add_piece("Ben", "2m", seconds=5)
    assert (table.format_holding("Ben"), table.asked) == ("? 2m", [])


def test_row_that_is_slid_under_an_arm_counts_each_tile_once(table):
    table.enter_bets(200, 300)
    table.add_piece("Oya", "6p")
    table.turn_up("Ben", "4m")
    table.start_occlusion("Oya")
    table.turn_up("Oya", "2z")
    table.slide_row("Oya", 2)
    table.end_occlusion("Oya")
    table.add_piece("Oya", "3m", 4, seconds=3)
    assert sorted(table.format_holding("Oya").split()) == ["2z", "3m", "6p"]


def test_hit_while_the_hidden_tile_is_in_hand_is_a_hit(table):
    table.enter_bets(200, 300)
    table.remove_piece("Aki", 0)
    table.add_piece("Aki", "4m", 1, seconds=4)
    table.turn_up("Aki", "back", seconds=3)
    assert table.format_holding("Aki") == "? 4m"
    assert table.hand.get_holding("Aki").called_at is None


def test_referee_asks_when_a_call_came_under_an_arm(table):
    table.enter_bets(200, 300)
    table.start_occlusion("Ben")
    table.turn_up("Ben", "4m")
    table.add_piece("Oya", "6p")
    table.end_occlusion("Ben")
    table.turn_up("Aki", "7s")
    table.turn_up("Oya", "3s", seconds=3)
    assert (table.question.kind, table.question.name, table.settled) == (QuestionKind.CALLED_AT, "Ben", [])
    table.choose_answer(AnswerKind.COUNT, "1")
    assert table.net["Ben"] == 200


def test_hit_that_was_slid_with_its_row_is_not_dated_by_its_last_position(table):
    table.enter_bets(200, 300)
    table.start_occlusion("Oya")
    table.advance_time(2)  # the hit lands here, unseen
    table.turn_up("Ben", "4m", seconds=0.2)
    table.start_occlusion("Oya")  # its last index was bare until now
    table.remove_piece("Oya", 0)
    table.add_piece("Oya", "back", 2, seconds=0)
    table.add_piece("Oya", "6p", 3)
    table.end_occlusion("Oya")
    table.turn_up("Aki", "7s")
    table.add_piece("Oya", "3s", 2, seconds=3)
    assert (table.question.kind, table.question.name, table.settled) == (QuestionKind.CALLED_AT, "Ben", [])


def test_other_orders_of_play_are_weighed_when_the_dealer_takes_under(table):
    table.enter_bets(200, 300)
    for tile in ("1m", "1p", "2z"):
        table.add_piece("Oya", tile)
    table.turn_up("Oya", "1s")
    table.start_occlusion("Ben")
    table.advance_time(2)
    table.add_piece("Oya", "3z", seconds=2)
    table.turn_up("Ben", "9m")
    table.end_occlusion("Ben")
    table.turn_up("Aki", "7s", seconds=3)
    assert (table.question.kind, table.question.name, table.settled) == (QuestionKind.CALLED_AT, "Ben", [])
    table.choose_answer(AnswerKind.COUNT, "5")
    assert table.net == {"Aki": -700, "Ben": -500, "dealer": 1200}


def test_no_question_if_either_tile_may_have_been_hidden(table):
    table.enter_bets(200, 300)
    table.start_occlusion("Oya")
    table.advance_time(3)
    table.remove_piece("Oya", 0)
    table.add_piece("Oya", "5m", 3, seconds=0)
    table.add_piece("Oya", "8p", 2, seconds=0)
    table.turn_up("Ben", "4m", seconds=0.1)
    table.end_occlusion("Oya")
    table.turn_up("Aki", "7s", seconds=3)
    table.sweep_pieces()
    assert (table.question, table.net) == (None, {"Aki": 300, "Ben": 200, "dealer": -500})


def play_occluded_hits(table, indices):
    """A 2 and then a 9 make a bust of 東 and 北; the other way round they are never played, being past a Natural."""
    table.enter_bets(200)
    table.start_occlusion("Ben")
    table.add_piece("Ben", "2m", indices[0])
    table.add_piece("Ben", "4z", indices[1])
    table.end_occlusion("Ben")
    table.enter(Bet(name="Aki", points=100))
    table.advance_time(1)
    for name, tile in (("Ben", "1z"), ("Aki", "2s"), ("Oya", "9s")):
        table.turn_up(name, tile)
    table.sweep_pieces()


def test_row_tells_the_order_of_hits(table):
    play_occluded_hits(table, (1, 2))
    assert (table.net["Ben"], table.asked) == (-300, [])


def test_referee_asks_the_order_of_hits_that_lie_in_no_row(table):
    play_occluded_hits(table, (1, -1))
    assert (table.question.kind, table.settled) == (QuestionKind.ORDER, [])
    table.choose_answer(AnswerKind.PIECE, "4z")
    assert table.net["Ben"] == 1600


def test_uncertain_indicator_is_asked_about():
    table = FakeTable(Game.TOPPAN, 3)
    table.add_piece("dora", "5m", alternatives=("5m", "0m"), seconds=3)
    assert table.question.kind is QuestionKind.INDICATOR
    table.referee.answer(Answer(AnswerKind.PIECE, "r5m"))
    table.advance_time(5)
    assert (table.night.table.indicator, table.question) == ("0m", None)


def test_deal_when_a_shuffle_is_forced_is_pointed_out():
    table = FakeTable(Game.TOPPAN, 3)
    table.add_piece("dora", "5z")
    table.enter(*(e.Seen(piece=red) for red in ("0m", "0p", "0s")))
    table.enter(e.Ante(name="Aki", points=100), e.Ante(name="Ben", points=100))
    table.add_piece("Aki", "back")
    table.add_piece("Ben", "back", seconds=3)
    assert (table.question.kind, table.hand) == (QuestionKind.SHUFFLE, None)
    table.choose_answer(AnswerKind.SHUFFLED)
    assert table.hand
