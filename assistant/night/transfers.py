"""The fewest transfers that clear a set of balances."""

from collections.abc import Mapping
from typing import NamedTuple

MAX_EXACT_SEARCH_SIZE = 16  # people left after pairing opposite balances; the search is exponential in it


class Transfer(NamedTuple):
    payer: str
    payee: str
    points: int


def compute_min_transfers(balances: Mapping[str, int]) -> list[Transfer]:
    """Return the fewest transfers that clear `balances`.

    A zero-sum group of k people needs k - 1 transfers, so this maximizes the number of groups.
    """
    groups: list[list[str]] = []
    unpaired_names: list[str] = []
    for name in (name for name, points in balances.items() if points):
        opposite = next((other for other in unpaired_names if balances[other] == -balances[name]), None)
        if opposite is None:
            unpaired_names.append(name)
        else:
            unpaired_names.remove(opposite)
            groups.append([opposite, name])
    groups += (
        _partition_zero_sum(unpaired_names, balances)
        if len(unpaired_names) <= MAX_EXACT_SEARCH_SIZE
        else [unpaired_names]
    )
    return [transfer for group in groups for transfer in _settle_group({name: balances[name] for name in group})]


def _partition_zero_sum(names: list[str], balances: Mapping[str, int]) -> list[list[str]]:
    sums = [0]
    for name in names:
        sums += [total + balances[name] for total in sums]
    # Each zero-sum subset, as a bit mask, with its finest split. Subsets of a mask come before it.
    splits: dict[int, list[int]] = {0: []}
    minimal_masks: list[int] = []
    for mask in (mask for mask, total in enumerate(sums) if mask and not total):
        parts = [part for part in minimal_masks if part & mask == part]
        if not parts:
            minimal_masks.append(mask)
        splits[mask] = max(([part, *splits[mask ^ part]] for part in parts), key=len, default=[mask])
    return [[name for bit, name in enumerate(names) if mask >> bit & 1] for mask in splits[len(sums) - 1]]


def _settle_group(balances: dict[str, int]) -> list[Transfer]:
    transfers = []
    while any(balances.values()):
        payer, payee = min(balances, key=balances.__getitem__), max(balances, key=balances.__getitem__)
        points = min(-balances[payer], balances[payee])
        balances[payer] += points
        balances[payee] -= points
        transfers.append(Transfer(payer, payee, points))
    return transfers
