"""`recover` under each kind of damage, and the automatic backups."""

import csv
import io
import json
import random
import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from assistant.errors import StorageError
from assistant.night import events as e
from assistant.night.backup import get_backup_path
from assistant.night.export import ExportFormat, export_night
from assistant.night.night import Night
from assistant.night.recovery import recover_night
from assistant.night.store import PAGE_SIZE
from assistant.paths import get_user_directory
from assistant.rules.game import Game
from assistant.simulate.bots import play_night, write_ground_truth
from tests.night.builders import create_night, modify_record, play_kyutenhan_hand


def read_night(path):
    with Night(path, is_writable=False) as night:
        return night.table, night.get_hands()


@pytest.fixture
def recover_bytes(tmp_path):
    """Return the report, table and hands recovered from these bytes, and check that no input file changes."""

    def run_recovery(data, **sidecars):
        contents = {tmp_path / "damaged.db": data}
        contents |= {tmp_path / f"damaged.db-{suffix}": sidecar for suffix, sidecar in sidecars.items()}
        for path, content in contents.items():
            path.write_bytes(content)
        (output_path := tmp_path / "recovered.db").unlink(missing_ok=True)
        report = recover_night(tmp_path / "damaged.db", output_path)
        assert {path: path.read_bytes() for path in contents} == contents
        return report, *read_night(output_path)

    return run_recovery


@pytest.fixture(scope="module", params=["entry_per_event", "entry_per_hand"])
def intact_night(request, tmp_path_factory):
    """Return a night's bytes, table and hands. With an entry per hand, rows spill onto overflow pages."""
    path = tmp_path_factory.mktemp("intact") / "night.db"
    simulated_events = list(play_night(Game.TOPPAN, 2, 6, 8))
    if request.param == "entry_per_hand":
        write_ground_truth(simulated_events, path.parent)
    else:
        with Night(path, is_durable=False) as night:
            for simulated_event in simulated_events:
                night.enter(simulated_event.event)
    return path.read_bytes(), *read_night(path)


def assert_subset(recovered, expected_hands):
    """Every recovered hand is a true one, every other is reported, and the balances are true as of the last."""
    report, table, hands = recovered
    assert hands == [hand for hand in expected_hands[: report.last_hand] if hand.number not in report.lost_hands]
    expected_balances = Counter()
    for hand in expected_hands[: report.last_hand]:
        expected_balances.update(hand.points_by_name)
    assert Counter(table.balances) == expected_balances


def corrupt_rows(path, *ids):
    copy_path = shutil.copy(path, path.with_name("corrupted.db"))
    with closing(sqlite3.connect(copy_path)) as db:
        db.executemany("UPDATE entries SET time = time + 1 WHERE id = ?", [(id_,) for id_ in ids])
        db.executescript("VACUUM")  # unused space holds intact copies of some rows
    return copy_path.read_bytes()


def test_missing_last_byte_loses_nothing(recover_bytes, tmp_path):
    for round_count in range(1, 7):  # the file ends in a checksum, an overflow pointer or an overflow page
        directory = tmp_path / str(round_count)
        write_ground_truth(list(play_night(Game.TOPPAN, 1, round_count, 3 + round_count % 6)), directory)
        report, *night = recover_bytes((directory / "night.db").read_bytes()[:-1])
        assert (tuple(night), report.unreadable_entry_count) == (read_night(directory / "night.db"), 0)


@pytest.mark.parametrize("byte_count", [16, 100, 2 * PAGE_SIZE])
def test_destroyed_header_schema_and_root_page_lose_nothing(intact_night, recover_bytes, byte_count):
    data, *expected = intact_night
    assert list(recover_bytes(random.Random(1).randbytes(byte_count) + data[byte_count:])[1:]) == expected


def test_truncation_keeps_the_hands_before_it(intact_night, recover_bytes):
    data, _, expected_hands = intact_night
    hand_counts = []
    for size in [*range(4 * PAGE_SIZE, len(data), 2311), len(data)]:
        try:
            recovered = recover_bytes(data[:size])
        except StorageError as error:
            assert "no entry" in str(error) and not hand_counts
        else:
            assert_subset(recovered, expected_hands)
            hand_counts.append(len(recovered[2]))
    assert hand_counts == sorted(hand_counts) and set(hand_counts) >= {2, 4, 6}


@pytest.mark.parametrize("fill", [bytes, random.Random(1).randbytes], ids=["zeroed", "garbled"])
def test_one_lost_page_loses_at_most_three_hands(intact_night, recover_bytes, fill):
    """A page can end two hands, and could have undone the one before them."""
    data, _, expected_hands = intact_night
    for offset in range(0, len(data), PAGE_SIZE):
        recovered = recover_bytes(data[:offset] + fill(PAGE_SIZE) + data[offset + PAGE_SIZE :])
        assert_subset(recovered, expected_hands)
        assert len(recovered[2]) >= len(expected_hands) - 3


@pytest.fixture
def edited_path(tmp_path):
    """A night with a hand that was undone and replayed, an undo and redo, and corrections between and within hands."""
    with create_night(Game.KYUTENHAN, path=tmp_path / "edited.db") as night:
        play_kyutenhan_hand(night)
        play_kyutenhan_hand(night, bet=9)
        for _ in range(2):
            night.undo()
        night.enter(e.Misdeal())
        play_kyutenhan_hand(night, bet=3)
        night.undo()
        night.redo()
        play_kyutenhan_hand(night)
        night.enter(night.create_correction(1, modify_record(night.get_hand(1), bet=5)))
        play_kyutenhan_hand(night, player_piece="2H")
        night.enter(e.Ante(name=night.table.players[0], points=1), e.Deal())
        night.enter(night.create_correction(3, modify_record(night.get_hand(3), bet=6)))
        night.enter(e.Misdeal())
        play_kyutenhan_hand(night)
    return tmp_path / "edited.db"


def test_one_corrupt_row_restores_no_undone_or_corrected_payment(edited_path, recover_bytes):
    table, expected_hands = read_night(edited_path)
    with Night(edited_path, is_writable=False) as night:
        entries = {entry.id: entry for entry in night.iter_entries()}
    for id_ in range(1, max(entries)):
        recovered = recover_bytes(corrupt_rows(edited_path, id_))
        if recovered[0].last_hand == len(expected_hands):
            assert recovered[1] == table
        assert_subset(recovered, expected_hands)
        if id_ not in entries or not isinstance(entries[id_].events[0], e.Correct):
            assert recovered[2] == expected_hands, id_
        assert recovered[0].unreadable_entry_count == 1


def test_consecutive_corrupt_rows_restore_no_undone_payment(tmp_path, recover_bytes):
    with create_night(Game.KYUTENHAN, path=tmp_path / "night.db") as night:
        play_kyutenhan_hand(night)
        play_kyutenhan_hand(night, bet=9)
        night.enter(night.create_correction(1, modify_record(night.get_hand(1), bet=5)))
        for _ in range(3):
            night.undo()
        night.enter(e.Misdeal())
        for bet in (3, 4, 5, 6):
            play_kyutenhan_hand(night, bet=bet)
    _, expected_hands = read_night(tmp_path / "night.db")
    for first_id in range(7, 13):
        for end_id in range(first_id + 1, 22):
            recovered = recover_bytes(corrupt_rows(tmp_path / "night.db", *range(first_id, end_id)))
            assert_subset(recovered, expected_hands)
            assert recovered[0].last_hand == 5


def test_correction_after_the_last_snapshot_is_kept(edited_path, recover_bytes):
    with Night(edited_path) as night:
        night.enter(e.Ante(name=night.table.players[0], points=1), e.Deal())
        night.enter(night.create_correction(2, modify_record(night.get_hand(2), bet=8)))
        deal_id = next(night.iter_entries()).id - 1
    _, table, hands = recover_bytes(corrupt_rows(edited_path, deal_id))
    expected_table, expected_hands = read_night(edited_path)
    assert (table.balances, hands) == (expected_table.balances, expected_hands)


def test_night_with_lost_hand_exports_correct_balances_and_continues(tmp_path, recover_bytes):
    with create_night(Game.KYUTENHAN, path=tmp_path / "night.db") as night:
        for bet in (2, 3, 4):
            play_kyutenhan_hand(night, bet=bet)
    report, table, _ = recover_bytes(corrupt_rows(tmp_path / "night.db", 6, 7))
    assert table == night.table and "Missing hands: 2." in " ".join(report.format_lines())
    with Night(tmp_path / "recovered.db") as recovered:
        document = json.loads(export_night(recovered, ExportFormat.JSON))
        assert ([hand["hand"] for hand in document["hands"]], document["lost_hands"]) == ([1, 3], [2])
        assert b"Missing hands: 2." in export_night(recovered, ExportFormat.HTML)
        totals = Counter()
        for row in csv.DictReader(io.StringIO(export_night(recovered, ExportFormat.CSV).decode("utf-8-sig"))):
            totals[row["name"]] += int(row["points"])
        assert totals == Counter(table.balances)
        assert play_kyutenhan_hand(recovered).number == 4
        recovered.enter(recovered.create_correction(1, modify_record(recovered.get_hand(1), bet=9)))
    assert recover_bytes((tmp_path / "recovered.db").read_bytes()[:-1])[1] == recovered.table


def test_rows_are_read_from_a_leftover_wal_but_not_from_another_nights(tmp_path, recover_bytes, edited_path):
    path = tmp_path / "crashed.db"
    create_night(Game.KYUTENHAN, path=path).close()
    with Night(path) as night, closing(sqlite3.connect(path, isolation_level=None)) as reader:
        reader.execute("BEGIN").execute("SELECT count(*) FROM entries").fetchall()  # blocks every checkpoint
        hands = [play_kyutenhan_hand(night) for _ in range(5)]
        data, wal = path.read_bytes(), (tmp_path / "crashed.db-wal").read_bytes()
    assert recover_bytes(data)[2] == []
    assert recover_bytes(bytes(100) + data[100:], wal=bytes(32) + wal[32:])[2] == hands
    assert recover_bytes(b"", wal=wal)[2] == hands
    assert recover_bytes(edited_path.read_bytes(), wal=wal)[1:] == read_night(edited_path)


def test_rows_are_read_from_a_hot_journal(edited_path, recover_bytes):
    expected = read_night(edited_path)
    with closing(sqlite3.connect(edited_path, isolation_level=None)) as db:
        db.executescript("PRAGMA cache_size = 1; BEGIN; UPDATE entries SET state = hex(zeroblob(900));")
        data, journal = edited_path.read_bytes(), edited_path.with_name("edited.db-journal").read_bytes()
    assert len(recover_bytes(data)[2]) < len(expected[1])
    assert recover_bytes(data, journal=journal)[1:] == expected


@pytest.fixture
def backed_up_path(tmp_path):
    create_night(Game.KYUTENHAN, path=tmp_path / "night.db").close()
    for _ in range(2):
        with Night(tmp_path / "night.db", with_backup=True) as night:
            play_kyutenhan_hand(night)
            play_kyutenhan_hand(night)
    return tmp_path / "night.db"


@pytest.mark.parametrize("size", [0, 3 * PAGE_SIZE])
def test_backup_opens_as_night_and_supplies_lost_rows(backed_up_path, tmp_path, size):
    expected = read_night(backed_up_path)
    assert [read_night(path) for path in get_user_directory("backups").iterdir()] == [expected]
    backed_up_path.write_bytes(backed_up_path.read_bytes()[:size])
    assert recover_night(backed_up_path, tmp_path / "recovered.db").backup_entry_count
    assert read_night(tmp_path / "recovered.db") == expected


def test_backup_of_an_earlier_night_at_the_same_path_is_neither_merged_nor_replaced(backed_up_path, tmp_path):
    earlier = read_night(backed_up_path)
    backed_up_path.unlink()
    create_night(Game.TOPPAN, path=backed_up_path).close()
    assert recover_night(backed_up_path, tmp_path / "recovered.db").hand_count == 0
    Night(backed_up_path, with_backup=True).close()
    [kept_path] = get_user_directory("backups").glob("*(1).db")
    assert (read_night(kept_path), read_night(get_backup_path(backed_up_path))) == (earlier, read_night(backed_up_path))


def test_damaged_backup_is_recreated(backed_up_path):
    backup_path = get_backup_path(backed_up_path)
    backup_path.write_bytes(backup_path.read_bytes().replace(b'"bet":2', b'"bet":9'))
    Night(backed_up_path, with_backup=True).close()
    assert read_night(backup_path) == read_night(backed_up_path)


def test_play_continues_while_backup_is_unwritable(backed_up_path):
    backup_path = get_backup_path(backed_up_path)
    with Night(backed_up_path, with_backup=True) as night:
        with closing(sqlite3.connect(backup_path, isolation_level=None)) as other_writer:
            other_writer.execute("BEGIN EXCLUSIVE")
            assert play_kyutenhan_hand(night).number == 5
        play_kyutenhan_hand(night)
    assert read_night(backup_path) == read_night(backed_up_path)
