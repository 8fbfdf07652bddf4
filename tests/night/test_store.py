import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import islice

import pytest

from assistant.errors import DamagedNightError, StorageError
from assistant.night import events as e
from assistant.night.night import Night
from assistant.night.recovery import recover_night
from assistant.night.store import FORMAT_VERSION, Row
from assistant.rules.game import Game
from assistant.simulate.bots import play_night
from tests.night.builders import create_night, modify_record, play_kyutenhan_hand

# Prints the entry count in the middle of a hand, and then blocks until it is killed.
WRITER_SCRIPT = """
import sys
from pathlib import Path
from assistant.night.night import Night
from assistant.rules.game import Game
from assistant.simulate.bots import play_night
night = Night(Path(sys.argv[1]))
for entered, act in enumerate(play_night(Game.TOPPAN, 1, 3), 1):
    night.enter(act.event)
    if act.table.hands_played == 2 and act.table.hand and len(act.table.hand.moves) == 3:
        print(entered, flush=True)
        input()
"""


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "九点半 #1?.db"
    with create_night(Game.KYUTENHAN, path=path) as night:
        for _ in range(6):
            play_kyutenhan_hand(night)
    return path


def execute_sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute(statement)


def test_closed_night_leaves_no_sidecar_files(path):
    assert list(path.parent.iterdir()) == [path]


def test_wal_is_started_on_open(path):
    with Night(path):
        assert path.with_name(f"{path.name}-wal").stat().st_size


def test_killed_writer_releases_lock_and_night_reopens_mid_hand(tmp_path):
    path, pipe = tmp_path / "night.db", subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", WRITER_SCRIPT, path], stdin=pipe, stdout=pipe) as child:
        try:
            *_, last_event, next_event = islice(play_night(Game.TOPPAN, 1, 3), int(child.stdout.readline()) + 1)
            with pytest.raises(StorageError, match="open in another copy"):
                Night(path)
            with Night(path, is_writable=False) as reader:
                assert reader.table == last_event.table
        finally:
            child.kill()
    with Night(path) as night:
        assert night.table.hand and night.table == last_event.table
        night.enter(next_event.event)
    assert list(tmp_path.iterdir()) == [path]


def test_outdated_writer_cannot_append(path):
    with Night(path) as first:
        path.with_name(f"{path.name}-lock").unlink()
        with Night(path) as second:
            second.enter(e.Join(name="Di"))
        with pytest.raises(StorageError, match="changed by another copy"):
            first.enter(e.Join(name="Ed"))
    with Night(path) as night:
        assert list(night.table.balances)[3:] == ["Di"]


@pytest.mark.parametrize("write", [True, False])
@pytest.mark.parametrize(
    ("corrupt_file", "expected_message"),
    [
        (lambda path: execute_sql(path, f"PRAGMA user_version = {FORMAT_VERSION + 1}"), "newer version"),
        (lambda path: execute_sql(path, "PRAGMA application_id = 7"), "not a night's file"),
        (lambda path: path.write_text("game = 'toppan'\n" * 99), "not a night's file"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b'"bet":2', b'"bet":9')), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b"Ann", b"\xff\xfen")), "damaged"),
        (lambda path: execute_sql(path, "DELETE FROM entries WHERE id = 3"), "damaged"),
        (lambda path: execute_sql(path, "ALTER TABLE entries DROP COLUMN crc"), "damaged"),
        (lambda path: execute_sql(path, "DROP TABLE entries"), "damaged"),
    ],
)
def test_invalid_file_is_rejected_and_unmodified(path, corrupt_file, expected_message, write):
    corrupt_file(path)
    before = path.read_bytes()
    with pytest.raises(StorageError, match=expected_message):
        Night(path, is_writable=write)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_flipped_bit_is_detected_or_harmless(path):
    intact_data, rng = path.read_bytes(), random.Random(1)
    with Night(path, is_writable=False) as night:
        expected = night.table, list(night.iter_hand_versions())
    for _ in range(300):
        data = bytearray(intact_data)
        data[rng.randrange(rng.choice([120, 4200, len(data)]))] ^= 1 << rng.randrange(8)
        path.write_bytes(data)
        try:
            with Night(path, is_writable=False) as night:
                assert (night.table, list(night.iter_hand_versions())) == expected
        except StorageError:
            assert path.read_bytes() == data


def test_full_disk_rejects_entry_until_space_is_freed(path):
    with Night(path, is_durable=False) as night:
        night._store._execute_pragma(
            "max_page_count = 1"
        )  # SQLite keeps the pages that it has, and reports a full disk
        with pytest.raises(StorageError, match="disk is full"):
            for buy_in_count in range(999):  # noqa: B007
                night.enter(e.BuyIn(name="Ann", points=1))
        assert night.table.get_person("Ann").buy_ins[Game.KYUTENHAN] == 50 + buy_in_count
        night._store._execute_pragma("max_page_count = 9999")
        night.enter(e.BuyIn(name="Ann", points=1))
    with Night(path) as reopened:
        assert reopened.table == night.table


@pytest.mark.parametrize("name", [":memory:", "file:night.db?mode=memory"])
def test_special_sqlite_names_are_treated_as_files(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    create_night(Game.TOPPAN, path=(tmp_path / name).relative_to(tmp_path)).close()
    with Night(tmp_path / name, is_writable=False) as night:
        assert len(night.table.people) == 3


def test_missing_directory_is_reported(tmp_path):
    with pytest.raises(StorageError, match="check that its folder exists"):
        Night(tmp_path / "nowhere" / "night.db")


def export_copy(path):
    """Return the table and the hand versions in a copy of the main file alone."""
    # In another process, since closing a file releases this process's SQLite locks on it.
    copy_path = path.with_name("copy.db")
    subprocess.run(
        [sys.executable, "-Sc", "import shutil, sys; shutil.copy(*sys.argv[1:])", path, copy_path], check=True
    )
    with Night(copy_path, is_writable=False) as copy:
        return copy.table, list(copy.iter_hand_versions())


def test_copy_of_the_open_file_holds_every_hand(path):
    with Night(path) as night:
        for change in (
            lambda: play_kyutenhan_hand(night),
            lambda: night.enter(e.BuyIn(name="Ann", points=5)),
            lambda: night.enter(night.create_correction(2, modify_record(night.get_hand(2), bet=7))),
            night.undo,
            night.redo,
        ):
            change()
            assert export_copy(path) == (night.table, list(night.iter_hand_versions()))


def test_checkpoint_that_a_reader_blocked_is_retried(path):
    with Night(path) as night, closing(sqlite3.connect(path, isolation_level=None)) as reader:
        reader.execute("BEGIN").execute("SELECT count(*) FROM entries").fetchall()
        play_kyutenhan_hand(night)
        reader.execute("COMMIT")
        night.enter(e.Ante(name=night.table.players[0], points=1))
        assert export_copy(path)[0].hands_played == 7


def rewrite_rows(path, column, old_text, new_text):
    """Replace text in a column and update the checksums, as a release with other field names would have written it."""
    with closing(sqlite3.connect(path)) as db, db:
        for *fields, _ in db.execute("SELECT * FROM entries").fetchall():
            row = Row(*fields)
            row = row._replace(**{column: getattr(row, column).replace(old_text, new_text)})
            db.execute("REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)", (*row, row.crc))


@pytest.mark.parametrize(
    ("column", "old_text", "new_text"),
    [
        ("state", '"won"', '"winnings"'),
        ("state", '"hands_played"', '"hand_count"'),
        ("state", '"slack":0', '"slack":"none"'),
        ("state", '"games_played":2,', ""),
        ("state", "{", "["),
        ("hands", '"stake"', '"wager"'),
        ("hands", '"settlement"', '"result"'),
    ],
)
def test_derived_column_that_does_not_validate_is_rebuilt_from_the_events(path, column, old_text, new_text):
    def read_states():
        with Night(path, is_durable=False) as night:
            states = [night.table, list(night.iter_hand_versions()), night.undo(), night.table]
            night.redo()
            return states

    expected = read_states()
    assert old_text.encode() in path.read_bytes()
    rewrite_rows(path, column, old_text, new_text)
    assert read_states() == expected


@pytest.mark.parametrize("write", [True, False])
@pytest.mark.parametrize("size", [0, 9000])
def test_damaged_file_and_its_wal_are_left_untouched(path, size, write):
    damaged_path = path.with_name("damaged.db")
    with Night(path) as night:
        night.enter(e.Ante(name="Bo", points=1))
        wal = path.with_name(f"{path.name}-wal").read_bytes()
    contents = {damaged_path: path.read_bytes()[:size], path.with_name("damaged.db-wal"): wal}
    for file_path, data in contents.items():
        file_path.write_bytes(data)
    with pytest.raises(DamagedNightError):
        Night(damaged_path, is_writable=write)
    assert {file_path: file_path.read_bytes() for file_path in contents} == contents


def test_wal_left_over_from_an_earlier_copy_hides_no_hand(path):
    wal_path = path.with_name(f"{path.name}-wal")
    with Night(path) as night:
        play_kyutenhan_hand(night)
        old_wal = wal_path.read_bytes()
        play_kyutenhan_hand(night)
    wal_path.write_bytes(old_wal)
    data = path.read_bytes()
    with pytest.raises(DamagedNightError):
        Night(path)
    assert path.read_bytes() == data
    assert recover_night(path, path.with_name("recovered.db")).hand_count == 8
