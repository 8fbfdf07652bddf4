"""Payments marked in a season. They net the debts of several nights, so they are stored outside those nights."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from assistant.errors import MalformedError
from assistant.files import MAX_LOG_BYTES, convert_validation_error, read_text, write_atomically
from assistant.night.table import Repayment
from assistant.paths import get_user_directory
from assistant.rules.fields import FrozenModel
from assistant.rules.game import Game


class Account(FrozenModel):
    """`repayments` count against the sum of `nights`: each night's unpaid balances, keyed by its POSIX start time."""

    nights: dict[float, dict[Game, dict[str, int]]]
    repayments: tuple[Repayment, ...] = ()


class _AccountsFile(FrozenModel):
    version: Literal[1] = 1
    accounts: list[Account]


def load_account(start_times: Iterable[datetime]) -> Account:
    """Return the union of the stored accounts that hold a night of `start_times`."""
    timestamps = {start_time.timestamp() for start_time in start_times}
    accounts = [account for account in _load_accounts() if account.nights.keys() & timestamps]
    return Account(
        nights={key: value for account in accounts for key, value in account.nights.items()},
        repayments=tuple(repayment for account in accounts for repayment in account.repayments),
    )


def save_account(account: Account) -> None:
    """Replace the stored accounts that share a night with `account`. One without repayments releases its nights."""
    accounts = [other for other in _load_accounts() if not other.nights.keys() & account.nights.keys()]
    document = _AccountsFile(accounts=accounts + [account] * bool(account.repayments))
    write_atomically(_get_path(), document.model_dump_json().encode())


def is_carried_over(start_time: datetime | None) -> bool:
    """Return True if a season's payment covers the night. Marking one in the night too would count it twice."""
    return bool(start_time and load_account([start_time]).repayments)


def _get_path() -> Path:
    return get_user_directory("nights") / "season-payments.json"


def _load_accounts() -> list[Account]:
    try:
        path = _get_path()
        return _AccountsFile.model_validate_json(read_text(path, MAX_LOG_BYTES)).accounts if path.exists() else []
    except OSError:  # the user directory cannot be created, so nothing is stored in it
        return []
    except ValidationError as error:
        raise MalformedError("{location}: {cause}", location=path, cause=convert_validation_error(error)) from error
