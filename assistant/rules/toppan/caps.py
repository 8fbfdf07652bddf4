"""Scaling Toppan's payments down to the bank and to bankrolls."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from assistant.rules.house_rules import ToppanRules
from assistant.rules.payments import Cap, Payment, Reduction


def cap_payments(
    payments: Sequence[Payment], bank: int, bankrolls: Mapping[str, int], rules: ToppanRules
) -> tuple[Payment, ...]:
    payments = [
        _cap_payment(payment, Cap.BANKROLL, bankrolls[payment.name])
        if payment.direction < 0 and payment.name in bankrolls
        else payment
        for payment in payments
    ]
    for direction in (1, -1):
        amounts = {
            index: abs(payment.points) for index, payment in enumerate(payments) if payment.direction == direction
        }
        if sum(amounts.values()) > bank:
            collect_remainder = direction < 0 and rules.capped_remainder == "dealer"
            for index, share in _scale_amounts(amounts, bank, rules.chip_unit, collect_remainder).items():
                payments[index] = _cap_payment(payments[index], Cap.BANK, share)
    return tuple(payments)


def _scale_amounts(amounts: dict[int, int], bank: int, chip_unit: int, collect_remainder: bool) -> dict[int, int]:
    """Scale `amounts`, keyed in seat order from the dealer's left, to `bank`, rounding down to `chip_unit`.

    With `collect_remainder` the result sums to exactly `bank`: the largest rounding losses are made up first.
    """
    total = sum(amounts.values())
    shares = {index: amount * bank // total // chip_unit * chip_unit for index, amount in amounts.items()}
    if collect_remainder:
        for index in sorted(amounts, key=lambda index: shares[index] * total - amounts[index] * bank):
            shares[index] += min(chip_unit, amounts[index] - shares[index], bank - sum(shares.values()))
    return shares


def _cap_payment(payment: Payment, cap: Cap, maximum: int) -> Payment:
    return (
        replace(payment, reductions=(*payment.reductions, Reduction(cap, maximum)))
        if abs(payment.points) > maximum
        else payment
    )
