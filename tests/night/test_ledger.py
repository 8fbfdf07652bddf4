import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.night.debts import compute_ledgers
from assistant.night.ledger import (
    Chips,
    CountExplanation,
    PaymentMistake,
    check_chip_count,
    compute_balance_history,
    convert_to_chips,
    get_hand_transfers,
)
from assistant.night.transfers import Transfer, compute_min_transfers
from assistant.rules.game import Game
from tests.night.builders import create_night, create_toppan_night, play_kyutenhan_hand, play_toppan_hand


def count_min_transfers_by_brute_force(amounts):
    if not (amounts := [points for points in amounts if points]):
        return 0
    first, *rest = amounts
    return 1 + min(
        count_min_transfers_by_brute_force([*rest[:n], rest[n] + first, *rest[n + 1 :]]) for n in range(len(rest))
    )


def compute_verified_transfers(amounts):
    balances = {f"P{n}": points for n, points in enumerate([*amounts, -sum(amounts)])}
    transfers = compute_min_transfers(balances)
    for payer, payee, points in transfers:
        assert balances[payer] < 0 < balances[payee] and points > 0
        balances[payer] += points
        balances[payee] -= points
    assert not any(balances.values())
    return transfers


@given(st.lists(st.integers(-9, 9), max_size=6))
def test_transfers_clear_balances_and_are_minimal(amounts):
    assert len(compute_verified_transfers(amounts)) == count_min_transfers_by_brute_force([*amounts, -sum(amounts)])


def test_transfers_clear_100_balances():
    assert len(compute_verified_transfers([(-1) ** n * n * n for n in range(1, 100)])) < 100


def test_hand_transfers_chips_and_balance_history():
    night = create_night(Game.KYUTENHAN)
    assert get_hand_transfers(play_kyutenhan_hand(night, player_piece="2H", bet=10)) == [Transfer("Bo", "Ann", 11)]
    assert convert_to_chips(-11) == Chips(white=1, red=2)
    play_kyutenhan_hand(night)
    assert compute_balance_history(night.table, night.get_hands(), *compute_ledgers(night.table)) == {
        "Ann": [0, 11, 11],
        "Bo": [0, -11, -14],
        "Cy": [0, 0, 3],
    }


@pytest.mark.parametrize(
    ("deviation", "mistake"),
    [
        (-600, PaymentMistake.UNPAID),
        (-1200, PaymentMistake.REVERSED),
        (600, PaymentMistake.TWICE),
        (-300, PaymentMistake.UNMULTIPLIED),
    ],
)
def test_chip_count_identifies_payment_mistake(deviation, mistake):
    night = create_toppan_night()
    play_toppan_hand(night, player_piece="8p", bet=300, ante=100)
    play_toppan_hand(night, bet=170, ante=100)
    counted = {"Ann": 19_230 - deviation, "Bo": 20_770 + deviation, "Cy": 20_000}
    result = check_chip_count(night.table, night.get_hands(), counted)
    assert (result.missing_points, result.explanations) == (0, [CountExplanation(1, mistake, "Bo", is_complete=True)])


def test_missing_chip_has_no_explanation():
    night = create_night(Game.KYUTENHAN)
    play_kyutenhan_hand(night)
    result = check_chip_count(night.table, night.get_hands(), {"Ann": 47, "Bo": 48})
    assert (result.differences, result.missing_points, result.explanations) == ({"Ann": 0, "Bo": -5}, 5, [])
