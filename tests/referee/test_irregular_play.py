"""Untidy people and a fallible camera."""

from dataclasses import replace

import pytest

from assistant.night import events as e
from assistant.referee.questions import Answer, AnswerKind, QuestionKind
from assistant.referee.referee import Referee
from assistant.rules.game import Game
from assistant.rules.moves import Bet, Challenge, Hit, Stand
from assistant.vision.observation import UNREAD
from tests.referee.fake_table import FakeTable

BEN_WINS = {"Aki": -400, "Ben": 200, "dealer": 200}


@pytest.fixture
def cards():
    """Aki, Ben and Chie against the dealer's 7."""
    table = FakeTable(Game.KYUTENHAN)
    table.deal_hand("7S")
    return table


@pytest.fixture
def tiles():
    """Ben plays, then Aki."""
    table = FakeTable(Game.TOPPAN, 3)
    table.deal_hand("5z")
    return table


def play_two_challenges(table):
    table.enter_bets(1, 1, 1)
    table.turn_up("Aki", "8C")
    table.turn_up("Ben", "2D")


def enter_next_antes(table):
    table.enter(*(e.Ante(name=name, points=1) for name in ("Ben", "Chie", "Oya")))


def play_calls(table, draw="6p"):
    """Ben's 4 is called against a 3, and Aki's 7 against a 9."""
    table.turn_up("Ben", "4m")
    table.add_piece("Oya", draw)
    table.turn_up("Aki", "7s")


def finish_hand(table):
    table.turn_up("Oya", "3s", seconds=2)
    table.sweep_pieces()


def reopen_night(table):
    table.referee = Referee(table.night)
    lying, table.pieces = table.pieces, {}
    table.advance_time(0.5)
    for (owner, index), piece in lying.items():
        table.add_piece(owner, piece.face, index, seconds=0)
    table.advance_time(3)


# Keys


def test_what_was_undone_to_reach_a_mistyped_bet_comes_back(tiles):
    tiles.enter_bets(900)
    tiles.add_piece("Ben", "2m")
    tiles.add_piece("Ben", "2m")
    for _ in range(3):
        tiles.referee.undo()
        tiles.advance_time(0.5)
    tiles.enter_bets(200)
    assert (tiles.format_holding("Ben"), tiles.asked) == ("? 2m 2m", [])


def test_undo_does_not_let_one_hand_into_the_next(cards):
    play_two_challenges(cards)
    cards.referee.undo()
    cards.referee.redo()
    cards.enter(e.Settle())
    cards.remove_piece("Aki", 0)
    enter_next_antes(cards)
    cards.advance_time(5)
    assert (cards.hand, cards.asked) == (None, [])


def test_undoing_back_into_the_last_hand_keeps_its_dealer(cards):
    play_two_challenges(cards)
    cards.sweep_pieces()
    enter_next_antes(cards)
    cards.enter(e.Deal())
    for _ in range(3):
        cards.referee.undo()
    cards.add_piece("Oya", "7S", seconds=4)
    assert (cards.format_holding("Oya"), cards.question.kind) == ("7S", QuestionKind.CONFIRMATION)


def test_corrected_draw_keeps_its_position_among_the_calls(tiles):
    tiles.enter_bets(200, 300)
    play_calls(tiles, draw="1p")
    tiles.advance_time(5)
    right = Hit(name="Oya", piece="6p")
    tiles.enter(e.Revise(moves=tuple(right if move.name == "Oya" else move for move in tiles.hand.moves)))
    finish_hand(tiles)
    assert (tiles.net, tiles.asked) == (BEN_WINS, [])


def test_missed_draw_stays_where_a_person_puts_it(tiles):
    tiles.enter_bets(200, 300)
    tiles.turn_up("Ben", "4m", seconds=2)
    tiles.turn_up("Aki", "7s", seconds=5)
    moves = tiles.hand.moves
    tiles.enter(e.Revise(moves=(*moves[:-2], Hit(name="Oya", piece="6p"), *moves[-2:])))
    finish_hand(tiles)
    assert (tiles.net, tiles.asked) == (BEN_WINS, [])


def test_challenge_that_a_person_took_out_stays_out(cards):
    cards.enter_bets(1, 1, 1)
    cards.turn_up("Aki", "8C")
    cards.enter(e.Revise(moves=tuple(move for move in cards.hand.moves if move != Challenge(name="Aki"))))
    cards.turn_up("Ben", "8D")
    cards.turn_up("Chie", "8H")
    cards.sweep_pieces()
    assert (cards.net, cards.asked) == ({"Aki": 0, "Ben": 2, "Chie": 2, "dealer": -4}, [])


def test_keys_that_come_just_after_the_payment_are_duplicates(tiles):
    tiles.enter_bets(200, 300)
    play_calls(tiles)
    tiles.turn_up("Oya", "3s", seconds=2)
    tiles.enter(Challenge(name="Aki"))
    tiles.enter(e.Settle())
    assert tiles.net == BEN_WINS


# Pieces out of index


def test_hit_that_fell_at_the_wrong_seat_goes_with_the_card(cards):
    cards.add_piece("Ben", "5H")
    cards.remove_piece("Ben", 1)
    cards.add_piece("Aki", "5H")
    cards.add_piece("Aki", "2H", seconds=3)
    assert (cards.format_holding("Aki"), cards.format_holding("Ben"), cards.asked) == ("? 5H 2H", "?", [])


def clear_bust_hand(table):
    table.enter_bets(200)
    table.add_piece("Ben", "9m")
    table.turn_up("Ben", "6p")
    table.enter(Bet(name="Aki", points=300))
    table.advance_time(1)
    table.remove_piece("Ben", 0)
    table.remove_piece("Ben", 1)


def test_bust_that_is_pushed_to_the_dealer_is_no_draw(tiles):
    clear_bust_hand(tiles)
    tiles.add_piece("Oya", "9m", 5, seconds=0.3)
    tiles.add_piece("Oya", "6p", 6, seconds=5)
    assert (tiles.format_holding("Oya"), tiles.asked) == ("?", [])


@pytest.mark.parametrize(("answer_kind", "points"), [(AnswerKind.NO, 300), (AnswerKind.YES, -400)])
@pytest.mark.parametrize("seconds", [1, 3])
def test_tile_equal_to_one_just_cleared_away_raises_a_question(tiles, answer_kind, points, seconds):
    clear_bust_hand(tiles)
    tiles.add_piece("Aki", "9m", seconds=seconds)
    tiles.turn_up("Aki", "8s")
    finish_hand(tiles)
    assert (tiles.question.kind, tiles.settled) == (QuestionKind.COUNTED, [])
    tiles.choose_answer(answer_kind)
    assert tiles.net["Aki"] == points


def test_hidden_tile_shown_at_the_dealers_position_counts_once(tiles):
    tiles.enter_bets(200, 300)
    tiles.turn_up("Ben", "4m")
    tiles.add_piece("Oya", "6p")
    tiles.remove_piece("Aki", 0)
    tiles.add_piece("Oya", "7s", 5)
    finish_hand(tiles)
    assert tiles.question.kind is QuestionKind.OWNER
    tiles.choose_answer(AnswerKind.PERSON, "Aki")
    assert tiles.net == BEN_WINS


def test_hidden_card_shown_at_the_dealers_position_can_be_named(cards):
    cards.enter_bets(1, 1, 1)
    cards.remove_piece("Aki", 0)
    cards.add_piece("Oya", "AC", 5)
    cards.turn_up("Ben", "8D")
    cards.sweep_pieces()
    cards.choose_answer(AnswerKind.PERSON, "Aki")
    assert cards.net == {"Aki": -2, "Ben": 2, "Chie": 0, "dealer": 0}


def test_hit_does_not_stand_in_for_a_tile_that_was_never_laid_down(tiles):
    tiles.remove_piece("Aki", 0)
    tiles.advance_time(3)
    tiles.enter_bets(200, 300)
    tiles.add_piece("Aki", "2m", 2, seconds=3)
    tiles.turn_up("Ben", "2s")
    finish_hand(tiles)
    assert (tiles.question.kind, tiles.settled) == (QuestionKind.HIDDEN, [])
    tiles.referee.answer(Answer(AnswerKind.PIECE, "7s"))
    assert tiles.net["Aki"] == 300


# Hidden pieces


@pytest.mark.parametrize("owner", ["Aki", "Ben", "Oya"])
def test_tile_stood_up_away_from_where_it_was_dealt_stays_hidden(tiles, owner):
    tiles.remove_piece(owner, 0)
    tiles.add_piece(owner, "3p", -2, seconds=5)
    tiles.enter_bets(200, 300)
    tiles.add_piece(owner, "2m", 1, seconds=5)
    assert (tiles.night.table.shoe.seen, tiles.asked) == (("5z", "2m"), [])


def test_tile_on_its_edge_between_two_seats_is_not_cropped(tiles):
    tiles.turn_up("Aki", "3p", between="Ben", seconds=0)
    piece = tiles.pieces["Aki", 0]
    tiles.pieces["Ben", 0] = replace(tiles.pieces["Ben", 0], position=piece.position + 0.9j)
    tiles.pieces["Aki", 0] = replace(piece, position=piece.position + 0.4j)
    tiles.advance_time(6)
    assert (tiles.night.table.shoe.seen, tiles.asked) == (("5z",), [])


def test_stray_back_makes_no_hit_of_the_hidden_tile(tiles):
    tiles.add_piece("Oya", "back", -3, seconds=0.5)
    tiles.advance_time(2)
    tiles.turn_up("Oya", "3s", seconds=5)
    assert tiles.format_holding("Oya") == "?"
    tiles.turn_up("Oya", "back")
    tiles.enter_bets(200, 300)
    play_calls(tiles)
    finish_hand(tiles)
    assert (tiles.net, tiles.asked) == (BEN_WINS, [])


def test_hit_that_is_dealt_face_down_and_turned_is_a_hit(cards):
    cards.advance_time(2)
    cards.add_piece("Aki", "back", 1, seconds=4)
    cards.add_piece("Aki", "5H", 1, seconds=4)
    assert cards.format_holding("Aki") == "? 5H"


# Reads


def test_tile_that_is_lost_and_dated_back_to_its_first_arrival_counts_once(tiles):
    tiles.enter_bets(200, 300)
    tiles.add_piece("Oya", "2p")
    piece = tiles.pieces.pop(("Oya", 1))
    tiles.advance_time(2)
    tiles.pieces["Oya", 1] = replace(piece, id=1000)
    tiles.advance_time(2)
    assert tiles.format_holding("Oya") == "? 2p"


@pytest.mark.parametrize("lost_for", [0, 5])
def test_tile_that_is_replaced_counts_as_the_later_one(tiles, lost_for):
    tiles.enter_bets(200, 300)
    tiles.add_piece("Oya", "2p")
    tiles.remove_piece("Oya", 1)
    tiles.advance_time(lost_for)
    tiles.add_piece("Oya", "4p", 1)
    tiles.turn_up("Ben", "6m", seconds=0.7)
    tiles.turn_up("Aki", "8s", seconds=0.7)
    finish_hand(tiles)
    assert (tiles.net, tiles.asked) == ({"Aki": 300, "Ben": -300, "dealer": 0}, [])


def test_turned_up_tile_is_not_its_twin_under_an_arm(tiles):
    tiles.enter_bets(100)
    tiles.add_piece("Ben", "2s")
    tiles.enter(Bet(name="Aki", points=100))
    tiles.advance_time(3)
    tiles.start_occlusion("Ben")
    tiles.turn_up("Aki", "2s", seconds=0.5)
    tiles.remove_piece("Ben", 1)
    tiles.advance_time(4)
    assert (tiles.format_holding("Aki"), tiles.format_holding("Ben"), tiles.asked) == ("2s", "? 2s", [])


def test_face_that_is_lost_and_comes_back_unread_counts_once(cards):
    cards.add_piece("Aki", "5H")
    cards.remove_piece("Aki", 1)
    cards.advance_time(5)
    cards.add_piece("Aki", UNREAD, 1, alternatives=(), seconds=5)
    assert (cards.format_holding("Aki"), cards.asked) == ("? ?", [])


# Between hands


def test_sweep_that_comes_to_rest_half_way_deals_nothing(cards):
    play_two_challenges(cards)
    cards.sweep_pieces()
    for card in ("7S", "8C", "2D"):
        cards.add_piece("Oya", card, seconds=0)
    cards.advance_time(0.5)
    enter_next_antes(cards)
    cards.advance_time(4)
    assert (cards.hand, cards.asked) == (None, [])


def test_next_deal_may_begin_before_the_last_card_is_swept(cards):
    play_two_challenges(cards)
    cards.advance_time(3)
    cards.pieces = {("Ben", 0): cards.pieces["Ben", 0]}
    cards.advance_time(0.3)
    for name in ("Ben", "Chie", "Oya"):
        cards.add_piece(name, "back", 3, seconds=0.4)
    cards.add_piece("Aki", "4H", 3)
    enter_next_antes(cards)
    cards.advance_time(4)
    assert (cards.net["Aki"], cards.format_holding("Aki"), cards.format_holding("Ben"), cards.asked) == (
        2,
        "4H",
        "?",
        [],
    )


def test_night_reopened_over_a_paid_hand_deals_nothing(cards):
    play_two_challenges(cards)
    cards.enter(e.Settle())
    reopen_night(cards)
    enter_next_antes(cards)
    cards.advance_time(4)
    assert (cards.hand, cards.asked) == (None, [])


def test_night_reopened_in_mid_hand_plays_on(tiles):
    tiles.enter_bets(200, 300)
    tiles.turn_up("Ben", "4m")
    reopen_night(tiles)
    tiles.add_piece("Oya", "6p")
    tiles.turn_up("Aki", "7s")
    finish_hand(tiles)
    assert (tiles.net, tiles.asked) == (BEN_WINS, [])


def test_tile_removed_in_an_outage_raises_a_question(tiles):
    tiles.enter_bets(200, 300)
    tiles.referee.mark_camera_lost()
    tiles.remove_piece("Ben", 0)
    tiles.turn_up("Aki", "7s")
    finish_hand(tiles)
    assert (tiles.question.kind, tiles.question.name, tiles.settled) == (QuestionKind.HIDDEN, "Ben", [])


@pytest.mark.parametrize("typed", [True, False])
def test_another_indicator_holds_up_the_hand_past_the_sweep(tiles, typed):
    if typed:
        tiles.enter(e.Dora(piece="5z"))
    tiles.add_piece("dora", "3m", 0)
    tiles.enter_bets(200, 300)
    play_calls(tiles)
    finish_hand(tiles)
    assert (tiles.question.kind, tiles.settled) == (QuestionKind.INDICATOR, [])
    tiles.choose_answer(AnswerKind.PIECE, "3m")
    assert tiles.net["Ben"] == 400


@pytest.mark.parametrize("index", [0, -2])
def test_standing_tile_is_called_when_it_is_laid_flat(tiles, index):
    tiles.remove_piece("Aki", 0)
    tiles.add_piece("Aki", "back", index, seconds=4)  # the pipeline reports a standing tile as a back
    tiles.enter_bets(200, 300)
    tiles.advance_time(2)
    tiles.remove_piece("Aki", index)
    play_calls(tiles)
    finish_hand(tiles)
    assert (tiles.net, tiles.asked) == (BEN_WINS, [])


def test_tile_that_showed_all_along_is_asked_when_it_was_called(tiles):
    tiles.turn_up("Aki", "7s", seconds=4)
    tiles.enter_bets(200, 300)
    tiles.add_piece("Oya", "6p")
    tiles.turn_up("Ben", "4m")
    tiles.turn_up("Oya", "3s", seconds=2)
    tiles.referee.conclude()
    assert tiles.settled == []
    tiles.choose_answer(AnswerKind.COUNT, "1")
    assert tiles.net["Aki"] == 300


@pytest.mark.parametrize("zones", [(), (3,)])
def test_tile_stood_up_after_its_turn_is_not_cropped(zones):
    table = FakeTable(Game.TOPPAN, 3)
    table.deal_hand("5z")
    table.enter_bets(200)
    table.enter(Stand(name="Ben"))
    table.advance_time(3)
    table.remove_piece("Ben", 0)
    table.add_piece("Ben", "4m", -2, seconds=0)
    table.pieces["Ben", -2] = replace(table.pieces["Ben", -2], zones=zones)
    table.advance_time(8)
    assert (table.format_holding("Ben"), table.asked) == ("?", [])


def test_bust_whose_bet_is_typed_long_after(tiles):
    tiles.add_piece("Ben", "9m", seconds=3)
    tiles.remove_piece("Ben", 0)
    tiles.advance_time(0.5)
    tiles.turn_up("Ben", "6p", seconds=2)
    tiles.enter_bets(200)
    assert (tiles.format_holding("Ben"), tiles.asked) == ("6p 9m", [])


def test_dealers_only_card_may_be_picked_up_and_put_back(cards):
    cards.remove_piece("Oya", 0)
    cards.advance_time(5)
    cards.add_piece("Oya", "7S")
    play_two_challenges(cards)
    cards.sweep_pieces()
    assert (cards.net, cards.asked) == ({"Aki": 2, "Ben": -2, "Chie": 0, "dealer": 0}, [])


def test_order_in_which_pieces_are_read_after_the_dark_tells_nothing(tiles):
    tiles.enter_bets(200, 300)
    tiles.referee.mark_camera_lost()
    tiles.time += 10
    tiles.remove_piece("Ben", 0)
    tiles.advance_time(0.3)
    tiles.add_piece("Oya", "6p", seconds=0.4)
    tiles.turn_up("Ben", "4m", seconds=2)
    tiles.turn_up("Aki", "7s")
    finish_hand(tiles)
    tiles.choose_answer(AnswerKind.COUNT, "1")
    assert tiles.net == BEN_WINS


def test_forgotten_ante_and_a_player_who_sits_out():
    table = FakeTable(Game.KYUTENHAN)
    table.enter(e.Ante(name="Aki", points=1), e.Ante(name="Ben", points=0))
    for owner, face in (("Aki", "back"), ("Chie", "back"), ("Oya", "7S"), ("Aki", "5H"), ("Chie", "2H")):
        table.add_piece(owner, face, seconds=2)
    table.enter(e.Ante(name="Chie", points=1))
    table.enter(Bet(name="Aki", points=1), Bet(name="Chie", points=1))
    table.advance_time(1)
    table.turn_up("Aki", "3C")
    table.sweep_pieces()
    assert (table.net, [question.kind for question in table.asked]) == (
        {"Aki": 2, "Chie": 0, "dealer": -2},
        [QuestionKind.ANTES],
    )


def test_dealer_may_play_at_their_own_seat(tiles):
    tiles.zones["Oya"] = 1
    tiles.turn_up("Oya", "back")
    tiles.enter_bets(200, 300)
    play_calls(tiles)
    finish_hand(tiles)
    assert (tiles.net, tiles.asked) == (BEN_WINS, [])


def test_all_tiles_turned_up_at_once_are_called_on_the_dealers_last_hand(tiles):
    tiles.enter_bets(200, 300)
    tiles.add_piece("Oya", "6p")
    for owner, tile in (("Oya", "3s"), ("Aki", "7s"), ("Ben", "4m")):
        tiles.turn_up(owner, tile, seconds=0)
    tiles.advance_time(2)
    assert (tiles.net, tiles.asked) == ({"Aki": -400, "Ben": -300, "dealer": 700}, [])


def test_all_cards_turned_up_at_once_are_asked_about(cards):
    cards.enter_bets(1, 1, 1)
    for owner, card in (("Aki", "8C"), ("Ben", "8D"), ("Chie", "2H")):
        cards.turn_up(owner, card, seconds=0)
    cards.sweep_pieces()
    while cards.question:
        cards.choose_answer(AnswerKind.NO if cards.question.name == "Aki" else AnswerKind.YES)
    assert cards.net == {"Aki": 0, "Ben": 2, "Chie": -2, "dealer": 0}


def test_unread_tile_does_not_take_the_position_of_one_that_was_slid(tiles):
    tiles.enter_bets(200, 300)
    tiles.add_piece("Ben", "2m")
    tiles.remove_piece("Ben", 1)
    tiles.add_piece("Ben", UNREAD, 2, alternatives=(), seconds=0.5)
    tiles.add_piece("Ben", "2m", 3, seconds=3)
    assert tiles.format_holding("Ben") == "? 2m ?"


def test_row_that_contradicts_the_timing_is_asked_about(tiles):
    tiles.enter_bets(200)
    tiles.add_piece("Ben", "2m", 2)
    tiles.add_piece("Ben", "4z", 1)
    tiles.enter(Bet(name="Aki", points=100))
    tiles.advance_time(1)
    for name, tile in (("Ben", "1z"), ("Aki", "2s")):
        tiles.turn_up(name, tile)
    finish_hand(tiles)
    tiles.choose_answer(AnswerKind.PIECE, "4z")
    assert tiles.net["Ben"] == 1600


def test_players_may_be_taken_out_of_a_hand_and_dealt_in(cards):
    cards.enter(e.Restake(name="Ben", points=0))
    cards.add_piece("Aki", "5H")
    cards.add_piece("Ben", "2H", 1, seconds=3)
    cards.enter(e.Restake(name="Ben", points=1))
    cards.advance_time(1)
    assert (cards.format_holding("Aki"), cards.format_holding("Ben"), cards.question) == ("? 5H", "? 2H", None)
