"""Format 1 nights keep their payments. `capped.db` has two capped wins with a remainder; the second is undone."""

import json
import re
import sqlite3
from contextlib import closing
from functools import reduce

import pytest

from assistant.night import events as e
from assistant.night.export import ExportFormat, export_night
from assistant.night.night import Night
from assistant.night.recovery import recover_night
from assistant.night.reducer import apply_event
from assistant.night.serialization import decode_events, decode_hands, decode_snapshot, encode_columns
from assistant.night.store import Store
from assistant.night.table import Step, Table
from assistant.presentation.forms import create_form
from assistant.rules.moves import Bet, Challenge, Show
from tests.night.builders import create_toppan_night

FIRST_HAND = {"Ben": -2907, "Chie": -1855, "Dan": -1237, "Aki": 5999}
SECOND_HAND = {"Ben": -5373, "Chie": -3680, "Dan": -2944, "Aki": 11997}


def read_format(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def play_capped_hand(night, bets):
    """The dealer beats every player, each of whom antes 1,000."""
    names, dealer = night.table.players[::-1], night.table.dealer
    night.enter(*(e.Ante(name=name, points=1000) for name in names), e.Deal())
    night.enter(*(Bet(name=name, points=bet) for name, bet in zip(names, bets, strict=True)))
    for name in names:
        night.enter(Challenge(name=name), Show(name=name, piece="4m"))
    return night.enter(Show(name=dealer, piece="9s"), e.Settle())[0]


@pytest.mark.parametrize("name", ["kyutenhan.db", "toppan.db", "capped.db"])
def test_format_1_columns_validate_and_equal_a_replay(v1, name):
    with closing(Store(v1 / name, is_writable=False)) as store:
        rows = list(store.iter_rows())
    assert all(decode_snapshot(row.state) for row in rows if row.state)
    assert all(decode_hands(row.hands) for row in rows if row.hands)
    with Night(v1 / name, is_writable=False) as night, Night() as replayed:
        for entry in reversed(list(night.iter_entries())):
            replayed.enter(*entry.events)
        assert (replayed.table, list(replayed.iter_hand_versions())) == (night.table, list(night.iter_hand_versions()))


@pytest.mark.parametrize("name", ["kyutenhan.db", "toppan.db"])
def test_renamed_fields_are_written_under_their_format_1_keys(v1, name):
    with closing(Store(v1 / name, is_writable=False)) as store:
        row = [row for row in store.iter_rows() if row.state and row.hands][-1]
    table, hands = decode_snapshot(row.state), decode_hands(row.hands)
    restore = e.Restore(table=table, hands=tuple(hands))
    events_column, hands_column, state_column = encode_columns([restore], hands, table)

    def get_keys(text):
        return set(re.findall(r'"(\w+)":', text)) - {"capped_remainder"}

    assert (get_keys(hands_column), get_keys(state_column)) == (get_keys(row.hands), get_keys(row.state))
    assert json.loads(events_column)[0]["table"] == json.loads(state_column)
    assert decode_events(events_column) == (restore,)


def test_stored_hands_keep_their_payments_through_redo_undo_correction_and_export(v1):
    with Night(v1 / "capped.db") as night:
        night.redo()
        assert [hand.points_by_name for hand in night.get_hands()] == [FIRST_HAND, SECOND_HAND]
        night.undo()
        assert night.enter(e.Settle())[0].points_by_name == SECOND_HAND
        form = create_form(night.get_hand(1).record)
        form.players[0].hand = "1m"
        assert night.enter(night.create_correction(1, form.to_record()))[0].points_by_name == FIRST_HAND
    with Night(v1 / "capped.db", is_writable=False) as night:
        hands = json.loads(export_night(night, ExportFormat.JSON))["hands"]
        assert [(hand["net"]["dealer"], hand["rules"]["capped_remainder"]) for hand in hands] == [
            (5999, "players"),
            (11997, "players"),
        ]
        assert night.table.balances["Aki"] == 5999 + 11997


def test_recover_keeps_format_1_payments(v1):
    with closing(sqlite3.connect(v1 / "capped.db")) as db, db:
        db.execute("UPDATE entries SET crc = 7 WHERE id = 3")
    recover_night(v1 / "capped.db", v1 / "recovered.db")
    with Night(v1 / "recovered.db") as night:
        night.enter(e.Settle())
        assert [hand.points_by_name for hand in night.get_hands()] == [FIRST_HAND, SECOND_HAND]


def test_next_deal_of_a_format_1_night_uses_the_new_default(v1):
    with Night(v1 / "capped.db") as night:
        night.enter(e.Misdeal())
        assert play_capped_hand(night, (3000, 4000, 6300)).points_by_name["Aki"] == 11999
    with Night(v1 / "capped.db", is_writable=False) as night:
        events = [event for entry in reversed(list(night.iter_entries())) for event in entry.events]
        assert reduce(apply_event, events, Table()) == night.table
        assert night.get_hand(1).points_by_name == FIRST_HAND


def test_format_is_raised_by_the_first_new_row_only(v1):
    Night(v1 / "capped.db").close()
    assert read_format(v1 / "capped.db") == 1
    with Night(v1 / "capped.db") as night:
        night.redo()
    assert read_format(v1 / "capped.db") == 2


@pytest.mark.parametrize(("rule", "bank", "step"), [("dealer", 8000, Step.EXCHANGE), ("players", 7999, Step.ANTE)])
def test_capped_win_doubles_the_bank(rule, bank, step):
    night = create_toppan_night(capped_remainder=rule)
    play_capped_hand(night, (1000, 3000))
    assert (night.table.reign.bank, night.table.step) == (bank, step)
