from dataclasses import replace

import pytest

from assistant.night import events as e
from assistant.referee.questions import Answer, AnswerKind, QuestionKind
from assistant.rules.game import Game
from assistant.rules.house_rules import HouseRules, KyutenhanRules
from assistant.rules.moves import Challenge, Hit
from assistant.vision.observation import UNREAD, Observation
from tests.referee.fake_table import FakeTable


@pytest.fixture
def table():
    """Three players, so two challenges are required. The dealer holds 7."""
    table = FakeTable(Game.KYUTENHAN)
    table.deal_hand("7S")
    return table


def test_hand_is_paid_from_its_bets_alone(table):
    table.add_piece("Aki", "5H")
    table.add_piece("Chie", "KD")
    table.enter_bets(4, 2, 3)
    table.turn_up("Aki", "3C")
    table.turn_up("Chie", "6D")
    table.sweep_pieces()
    assert table.net == {"Aki": 5, "Ben": 0, "Chie": -4, "dealer": -1}
    assert not table.asked


def test_dealers_ten_pays_the_antes_at_once():
    table = FakeTable(Game.KYUTENHAN)
    table.deal_hand("10H")
    table.advance_time(1)
    assert table.net == {"Aki": 1, "Ben": 1, "Chie": 1, "dealer": -3}


def test_card_past_the_required_ones_is_showing_off(table):
    table.enter_bets(1, 1, 1)
    for name, card in (("Aki", "8C"), ("Ben", "8D"), ("Chie", "8H")):
        table.turn_up(name, card)
    table.sweep_pieces()
    assert table.net == {"Aki": 2, "Ben": 2, "Chie": 0, "dealer": -4}


def test_extra_challenge_typed_early_leaves_the_required_ones_alone(table):
    table.enter_bets(1, 1, 1)
    table.turn_up("Aki", "8C")
    table.enter(Challenge(name="Chie"))
    table.advance_time(0.5)
    table.turn_up("Ben", "8D")
    table.turn_up("Chie", "8H")
    table.sweep_pieces()
    assert table.net == {"Aki": 2, "Ben": 2, "Chie": 2, "dealer": -6}


def test_draw_that_an_arm_hid_still_adds_its_challenge(table):
    table.enter_bets(1, 1, 1)
    table.start_occlusion("Oya")
    table.add_piece("Oya", "AS")
    for name, card in (("Aki", "9C"), ("Ben", "9D"), ("Chie", "2H")):
        table.turn_up(name, card)
    table.end_occlusion("Oya")
    table.sweep_pieces()
    assert table.net == {"Aki": 2, "Ben": 2, "Chie": -2, "dealer": -2}


def test_cards_turned_up_before_late_bets_are_challenges(table):
    table.turn_up("Aki", "8C")
    table.turn_up("Ben", "2D", seconds=6)
    table.enter_bets(1, 2, 3)
    table.sweep_pieces()
    assert (table.net, table.asked) == ({"Aki": 2, "Ben": -3, "Chie": 0, "dealer": 1}, [])


@pytest.mark.parametrize("before_the_bets", [0.2, 1.8, 2.9, 5])
def test_last_hit_that_hides_the_hidden_card_is_not_paid_as_a_challenge(table, before_the_bets):
    table.add_piece("Chie", "2H", 0, seconds=before_the_bets)
    table.enter_bets(1, 2, 3)
    table.turn_up("Aki", "8C")
    table.turn_up("Ben", "2D")
    table.sweep_pieces()
    table.answer_challenges("Aki", "Ben")
    assert table.net == {"Aki": 2, "Ben": -3, "Chie": 0, "dealer": 1}


@pytest.mark.parametrize("turned_up", [True, False])
def test_hit_that_covers_the_hidden_card_raises_a_question(table, turned_up):
    table.add_piece("Chie", "2H", 0, seconds=5)
    table.enter_bets(1, 2, 3)
    table.add_piece("Oya", "AS")
    assert not table.asked
    for name, card in [("Aki", "8C"), ("Ben", "2D")]:
        table.turn_up(name, card)
    if turned_up:
        table.add_piece("Chie", "7D", 0.2)
    table.sweep_pieces()
    assert (table.question.kind, table.settled) == (QuestionKind.COUNTED if turned_up else QuestionKind.CHALLENGED, [])
    if turned_up:
        table.choose_answer(AnswerKind.YES)
        assert table.net == {"Aki": 2, "Ben": -3, "Chie": 4, "dealer": -3}


def test_referee_asks_who_was_challenged_when_the_order_was_hidden(table):
    table.enter_bets(1, 1, 1)
    table.turn_up("Aki", "8C")
    table.start_occlusion("Ben")
    table.start_occlusion("Chie")
    table.turn_up("Ben", "8D")
    table.turn_up("Chie", "2H")
    del table.occlusion_times["Ben"]
    table.end_occlusion("Chie")
    table.sweep_pieces()
    while table.question:
        assert table.question.kind is QuestionKind.CHALLENGED
        table.choose_answer(AnswerKind.YES if table.question.name == "Chie" else AnswerKind.NO)
    assert table.net == {"Aki": 2, "Ben": 0, "Chie": -2, "dealer": 0}


def test_show_under_an_arm_may_precede_a_visible_one():
    table = FakeTable(Game.KYUTENHAN, 3)
    table.deal_hand("7S")
    table.enter_bets(1, 1)
    table.start_occlusion("Aki")
    table.turn_up("Aki", "2C")
    table.turn_up("Ben", "8D", seconds=0.1)
    table.end_occlusion("Aki")
    table.sweep_pieces()
    table.answer_challenges("Aki")
    assert table.net == {"Aki": -2, "Ben": 0, "dealer": 2}


def test_back_that_goes_missing_may_be_a_challenge_that_was_never_read(table):
    table.enter_bets(1, 1, 1)
    table.remove_piece("Aki", 0)
    table.advance_time(1)
    table.turn_up("Ben", "8D")
    table.turn_up("Chie", "8H")
    table.sweep_pieces()
    assert (table.question.kind, table.question.name, table.settled) == (QuestionKind.CHALLENGED, "Aki", [])


@pytest.mark.parametrize("arm", [False, True])
def test_back_that_vanishes_under_a_hit_raises_a_question(table, arm):
    table.add_piece("Aki", "2C", 0.3, seconds=4)
    table.enter_bets(1, 1, 1)
    if arm:
        table.start_occlusion("Aki")
        table.advance_time(0.5)
        del table.occlusion_times["Aki"]
    table.remove_piece("Aki", 0)
    table.advance_time(1)
    table.turn_up("Ben", "8D")
    table.turn_up("Chie", "8H")
    table.sweep_pieces()
    table.answer_challenges("Ben", "Chie")
    assert table.net == {"Aki": 0, "Ben": 2, "Chie": 2, "dealer": -4}


def test_too_few_challenges_are_pointed_out(table):
    table.enter_bets(1, 1, 1)
    table.turn_up("Aki", "8C")
    table.sweep_pieces()
    table.answer_challenges("Aki", "Ben")
    assert table.question.kind is QuestionKind.HIDDEN
    table.referee.answer(Answer(AnswerKind.PIECE, "2d"))
    table.answer_challenges("Aki", "Ben")
    assert table.net == {"Aki": 2, "Ben": -2, "Chie": 0, "dealer": 0}


def test_illegal_hit_raises_a_question_only_if_the_hand_is_judged(table):
    table.add_piece("Aki", "9H")
    table.add_piece("Aki", "2H", seconds=3)
    assert (table.format_holding("Aki"), table.question) == ("? 9H", None)
    table.enter_bets(1, 1, 1)
    table.turn_up("Aki", "KC")
    table.turn_up("Ben", "2D")
    table.sweep_pieces()
    assert str(table.question) == "Is this 2H in Aki's hand?"
    table.choose_answer(AnswerKind.NO)
    assert table.net["Aki"] > 0


def test_uncertain_card_is_asked_about_with_its_crop_and_likeliest_names(table):
    table.add_piece("Aki", "6H", alternatives=("6H", "7S", "9H"), seconds=3)
    assert (table.format_holding("Aki"), table.question) == ("? ?", None)
    table.enter_bets(1, 1, 1)
    table.turn_up("Aki", "2C")
    table.turn_up("Ben", "2D")
    table.sweep_pieces()
    assert [answer.label for answer in table.question.answers][:2] == ["6H", "9H"]  # the dealer has the 7
    assert table.question.crop is not None
    table.choose_answer(AnswerKind.PIECE, "9H")
    assert (table.net["Aki"], table.question) == (-2, None)


def test_uncertain_suit_raises_no_question(table):
    table.add_piece("Aki", "6H", alternatives=("6H", "6D"), seconds=0)
    table.pieces["Aki", 1] = replace(table.pieces["Aki", 1], probabilities={"6H": 0.55, "6D": 0.45})
    table.advance_time(1)
    table.enter_bets(1, 1, 1)
    table.turn_up("Aki", "2C")
    table.turn_up("Ben", "2D")
    table.sweep_pieces()
    assert (table.net["Aki"], table.asked) == (2, [])


def test_card_that_cannot_be_read_at_all_holds_up_the_payment(table):
    table.add_piece("Aki", UNREAD, alternatives=())
    table.enter_bets(1, 1, 1)
    table.turn_up("Aki", "8C")
    table.turn_up("Ben", "8D")
    table.sweep_pieces()
    assert (table.question.kind, table.settled) == (QuestionKind.FACE, [])
    table.referee.answer(Answer(AnswerKind.PIECE, "5C"))
    assert table.net["Aki"] == -2


def test_uncertain_read_that_is_read_later_needs_no_question(table):
    table.add_piece("Aki", UNREAD, alternatives=())
    table.add_piece("Aki", "5C", 1, seconds=5)
    assert (table.format_holding("Aki"), table.asked) == ("? 5C", [])


def test_card_between_two_seats_goes_to_the_one_that_may_hit(table):
    table.add_piece("Ben", "2C")
    table.add_piece("Aki", "5C", 20, between="Ben")
    assert (table.format_holding("Aki"), table.format_holding("Ben")) == ("?", "? 2C 5C")


def test_peek_is_not_entered(table):
    table.turn_up("Aki", "QS", seconds=2)
    table.turn_up("Aki", "back", seconds=5)
    assert (table.night.table.shoe.seen, table.asked) == (("7S",), [])


@pytest.mark.parametrize("typed_first", [True, False])
def test_card_that_is_typed_and_seen_counts_once(table, typed_first):
    steps = [lambda: table.enter(Hit(name="Aki", piece="5")), lambda: table.add_piece("Aki", "5H")]
    for step in steps if typed_first else steps[::-1]:
        step()
    table.advance_time(5)
    assert (len(table.hand.get_holding("Aki").pieces), table.asked) == (2, [])


def test_person_overrules_the_camera_for_good(table):
    table.add_piece("Aki", "6H")
    table.referee.undo()
    table.advance_time(2)
    table.enter(Hit(name="Aki", piece="9H"))
    table.slide_row("Aki", 1)
    table.advance_time(5)
    assert (table.format_holding("Aki"), table.asked) == ("? 9H", [])


def test_play_goes_on_by_keys_and_the_camera_rejoins(table):
    table.referee.mark_camera_lost()
    table.enter(Hit(name="Aki", piece="5H"))
    table.time += 20
    table.add_piece("Aki", "5H")
    table.add_piece("Ben", "2C")
    assert (table.format_holding("Aki"), table.format_holding("Ben"), table.asked) == ("? 5H", "? 2C", [])


def test_hand_that_ended_in_the_dark_is_not_paid_unasked(table):
    table.enter_bets(1, 1, 1)
    table.turn_up("Aki", "8C")
    table.turn_up("Ben", "8D")
    table.referee.observe(Observation(table.time + 0.1, is_dark=True))
    table.referee.conclude()
    assert table.settled == []
    assert table.question.kind is QuestionKind.CONFIRMATION


def test_flat_chips_are_proposed_only_as_legal_bets(table):
    table.chips = {2: (2, 1), 3: (1, 2), 4: (0, 0)}
    table.advance_time(0.1)
    assert table.referee.proposed_bets == {"Aki": 7}


def test_last_hands_cards_are_not_dealt_again(table):
    table.enter_bets(1, 1, 1)
    for name, card in (("Aki", "8C"), ("Ben", "8D"), ("Chie", "8H")):
        table.enter(Challenge(name=name))
        table.turn_up(name, card)
    table.advance_time(2)
    table.enter(*(e.Ante(name=name, points=1) for name in ("Ben", "Chie", "Oya")))
    table.advance_time(5)
    assert (len(table.settled), table.hand, table.asked) == (1, None, [])


def test_card_shown_after_the_payment_is_counted():
    table = FakeTable(Game.KYUTENHAN, 4, e.SetRules(rules=HouseRules(kyutenhan=KyutenhanRules(reshuffle="when_low"))))
    table.deal_hand("10H")
    table.advance_time(1)
    table.turn_up("Aki", "AS", seconds=4)
    assert table.night.table.shoe.seen == ("10H", "AS")


def test_hand_dealt_without_antes_is_pointed_out_and_then_followed():
    table = FakeTable(Game.KYUTENHAN, 3)
    for name in table.players:
        table.add_piece(name, "back")
    table.advance_time(5)
    assert table.question is None
    table.add_piece("Oya", "4H")
    table.add_piece("Aki", "2C", seconds=3)
    assert table.question.kind is QuestionKind.ANTES
    table.enter(*(e.Ante(name=name, points=table.night.table.ante) for name in table.players))
    table.enter_bets(2, 2)
    assert (table.question, table.format_holding("Oya"), table.format_holding("Aki")) == (None, "4H", "? 2C")


def test_hit_that_covers_the_back_is_no_challenge_if_its_owner_plays_on(table):
    table.turn_up("Aki", "KH")
    table.add_piece("Aki", "2C", seconds=4)
    table.enter_bets(1, 1, 1)
    table.turn_up("Ben", "8D")
    table.turn_up("Chie", "8H")
    table.sweep_pieces()
    while table.question:
        table.answer_challenges("Ben", "Chie")
    assert table.net == {"Aki": 0, "Ben": 2, "Chie": 2, "dealer": -4}


def test_card_turned_up_beside_its_position_waits_until_the_back_is_missed(table):
    table.start_occlusion("Aki")
    table.advance_time(2)
    table.enter_bets(1, 1, 1)
    table.add_piece("Aki", "3S", seconds=0)
    table.pieces["Aki", 1] = replace(table.pieces["Aki", 1], first_present_time=table.time, last_seen_time=table.time)
    table.advance_time(0.2)
    table.remove_piece("Aki", 0)
    table.end_occlusion("Aki")
    table.advance_time(1)
    assert table.format_holding("Aki") == "3S"


def test_covered_card_is_asked_about_when_a_typed_challenge_may_have_followed_it(table):
    table.enter_bets(1, 2, 3)
    table.turn_up("Aki", "8C")
    table.start_occlusion("Ben")
    table.turn_up("Ben", "2D")
    table.enter(Challenge(name="Chie"))
    table.turn_up("Chie", "3H")
    table.end_occlusion("Ben")
    table.sweep_pieces()
    assert (table.question.kind, table.question.name) == (QuestionKind.CHALLENGED, "Ben")
    table.choose_answer(AnswerKind.YES)
    assert table.net["Ben"] == -3
