import pytest

from assistant.errors import IllegalError
from assistant.night import events as e
from assistant.night.ledger import compute_correction_effect
from assistant.night.night import Night
from assistant.night.table import Step
from assistant.night.transfers import Transfer
from assistant.rules.game import Game
from assistant.rules.moves import Bet, Challenge, Hit, Show
from tests.night.builders import create_night, create_toppan_night, modify_record, play_kyutenhan_hand, play_toppan_hand


def test_correction_transfers_difference_and_keeps_both_versions():
    night = create_night(Game.KYUTENHAN)
    first, second = play_kyutenhan_hand(night), play_kyutenhan_hand(night)
    correction = night.create_correction(1, modify_record(first, hand="5H"))
    effect = compute_correction_effect(correction, night.table)
    assert (effect.transfers, effect.later_hands_keep_bank) == ([Transfer("Bo", "Ann", 6)], False)
    [corrected] = night.enter(correction)
    assert night.table.balances == {"Ann": 3, "Bo": -6, "Cy": 3}
    assert (night.get_hands(), list(night.iter_hand_versions())) == ([corrected, second], [first, second, corrected])
    night.undo()
    assert night.get_hands() == [first, second]


def test_corrected_ante_equals_ante_entered_correctly(tmp_path):
    corrected_night, expected_night = create_toppan_night(path=tmp_path / "night.db"), create_toppan_night()
    bet = Bet(name="Bo", points=300)
    corrected_night.enter(
        e.Ante(name="Bo", points=100), e.Ante(name="Cy", points=100), e.Deal(), Bet(name="Cy", points=100), bet
    )
    with pytest.raises(IllegalError, match="below the minimum of 400"):
        corrected_night.enter(e.Restake(name="Bo", points=400))
    corrected_night.enter(e.Restake(name="Cy", points=0), e.Restake(name="Bo", points=200))
    corrected_night.close()
    expected_night.enter(e.Ante(name="Bo", points=200), e.Ante(name="Cy", points=0), e.Deal(), bet)
    with Night(tmp_path / "night.db") as reopened:
        assert reopened.table == expected_night.table


def test_player_with_a_hit_cannot_be_removed_from_hand():
    night = create_toppan_night()
    night.enter(e.Ante(name="Bo", points=100), e.Ante(name="Cy", points=100), e.Deal(), Bet(name="Cy", points=100))
    night.enter(Hit(name="Cy", piece="1m"))
    with pytest.raises(IllegalError, match="Cy is not in this hand"):
        night.enter(e.Restake(name="Cy", points=0))


def test_correction_pays_person_who_left():
    night = create_night(Game.KYUTENHAN)
    first = play_kyutenhan_hand(night)
    night.enter(e.Leave(name="Bo"), night.create_correction(1, modify_record(first, bet=9)))
    assert night.table.balances["Bo"] == 10


def test_correction_does_not_change_later_hands():
    night = create_toppan_night()
    first, second = play_toppan_hand(night), play_toppan_hand(night, bet=5000)
    correction = night.create_correction(1, modify_record(first, hand="2m"))
    assert compute_correction_effect(correction, night.table).later_hands_keep_bank
    night.enter(correction)
    assert (night.get_hand(2), second.points_by_name["Bo"], night.table.reign.bank) == (second, 3000, 3000)


def test_correction_keeps_current_hands_bank_and_bank_stays_non_negative():
    night = create_toppan_night()
    first = play_toppan_hand(night)
    night.enter(e.Ante(name="Bo", points=1000), e.Deal(), Bet(name="Bo", points=5000))
    night.enter(night.create_correction(1, modify_record(first, bet=9000)), e.Dora(piece="1z", instead=True))
    night.enter(Challenge(name="Bo"), Show(name="Bo", piece="9m"), Show(name="Ann", piece="1m"), e.Settle())
    assert (night.get_hand(2).points_by_name["Bo"], night.table.reign.bank, night.table.step) == (
        3000,
        0,
        Step.EXCHANGE,
    )


@pytest.mark.parametrize(("intervening_events", "seen"), [((), {"7s", "6m", "0p"}), ((e.Shuffle(),), {"7s"})])
def test_corrected_piece_updates_shoe_unless_shuffled(intervening_events, seen):
    night = create_toppan_night()
    first = play_toppan_hand(night, player_piece="5p")
    night.enter(*intervening_events, night.create_correction(1, modify_record(first, hand="0p")))
    assert set(night.table.shoe.seen) == seen


def test_correction_cannot_be_applied_twice():
    night = create_night(Game.KYUTENHAN)
    first = play_kyutenhan_hand(night)
    correction = night.create_correction(1, modify_record(first, bet=9))
    with pytest.raises(IllegalError, match="changed meanwhile"):
        night.enter(correction, correction)
    night.enter(correction)
    with pytest.raises(IllegalError, match="changed meanwhile"):
        night.enter(correction)
    assert night.table.balances["Bo"] == 10


@pytest.mark.parametrize(
    ("player_fields", "expected_message"),
    [({"bet": 11}, "limit"), ({"hand": "6S"}, "twice"), ({"name": "Zed"}, "not at the table")],
)
def test_illegal_correction_is_rejected(player_fields, expected_message):
    night = create_night(Game.KYUTENHAN)
    first = play_kyutenhan_hand(night)
    with pytest.raises(IllegalError, match=expected_message):
        night.enter(night.create_correction(1, modify_record(first, **player_fields)))


def test_new_entry_clears_redo_stack():
    night = create_night(Game.KYUTENHAN)
    play_kyutenhan_hand(night)
    assert night.undo().events == (e.Settle(),)
    assert (night.table.step, night.get_hands(), night.can_redo) == (Step.PLAY, [], True)
    night.enter(e.Misdeal())
    with pytest.raises(IllegalError, match="nothing to redo"):
        night.redo()
