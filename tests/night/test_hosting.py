"""Rotation, the host's entries, the ledgers of each game, and seasons."""

import csv
import io
import json
import random
import sqlite3
from collections import Counter
from contextlib import closing, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.errors import DamagedNightError, IllegalError
from assistant.night import events as e
from assistant.night.adjusting import balance_differences
from assistant.night.debts import compute_ledgers, create_ledger
from assistant.night.export import ExportFormat, export_night
from assistant.night.ledger import Chips, compute_balance_history, convert_to_stack
from assistant.night.night import Night
from assistant.night.recovery import recover_night
from assistant.night.season import compute_season, load_season_night, toggle_season_debt
from assistant.night.season_export import export_season
from assistant.night.table import Repayment, Step
from assistant.presentation.counter import tally_values
from assistant.presentation.session import Session
from assistant.presentation.standings import create_paid_toggle
from assistant.rules.game import Game
from assistant.rules.moves import Fold, Hit
from assistant.rules.notation import parse_piece
from assistant.rules.shoe import Shoe
from assistant.simulate.bots import NAMES
from tests.night.builders import create_night, create_toppan_night, modify_record, play_kyutenhan_hand, play_toppan_hand


def read_csv(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("seed", range(20))
def test_everyone_deals_once_a_game_whoever_joins_moves_or_leaves(seed):
    rng, night, dealers = random.Random(seed), create_night(Game.KYUTENHAN, NAMES[:6]), []
    for _ in range(120):
        table, name = night.table, rng.choice(NAMES[:9])
        if table.step is Step.ANTE and rng.random() < 0.6:
            assert table.dealer not in dealers
            assert len(dealers) == len(table.past_dealers) < table.round_count
            dealers.append(table.dealer)
            play_kyutenhan_hand(night) if rng.random() < 0.8 else night.enter(e.Deal())
        else:
            with suppress(IllegalError):
                night.enter(
                    rng.choice([e.Join(name=name), e.Leave(name=name), e.Sit(name=name, seat=rng.randint(1, 9))])
                )
        if night.table.games_played > table.games_played:
            assert {person.name for person in night.table.seated_people} <= set(dealers)
            dealers = []
    assert night.table.games_played > 2 or night.table.step is Step.PEOPLE


def test_game_begun_by_the_first_release_replays_with_its_rotation():
    night = Night()
    night.enter(e.Start(game=Game.KYUTENHAN, rules_version=1), *(e.Join(name=name) for name in "ABCD"))
    night.enter(e.Deal(), e.Sit(name="A", seat=3), e.Deal())
    assert night.table.dealer == "A"


def generate_host_event(night, rng):
    table = night.table
    payer, payee = rng.sample([person.name for person in table.seated_people], 2)
    debts = [(ledger, debt) for ledger in compute_ledgers(table) for debt in ledger.debts]
    return rng.choice(
        [
            e.MovePoints(payer=payer, payee=payee, points=rng.randint(1, 9), is_loan=rng.random() < 0.5),
            e.AcceptCount(points={name: table.get_points(name) + rng.randint(-5, 5) for name in (payer, payee)}),
            e.Declare(name=payer, points=rng.randint(9000, 30_000)),
            e.Rename(name=payer, new_name=rng.choice(NAMES)),
            e.SetRate(points=rng.choice([None, 7, 100])),
            e.Start(game=rng.choice(list(Game))),
            *[create_paid_toggle(table, *item) for item in debts[:1] + debts[-1:]],
        ]
    )


def play_any_hand(night, rng):
    table = night.table
    if table.game is Game.KYUTENHAN:
        return play_kyutenhan_hand(night, bet=rng.randint(1, 10))
    if not table.reign:
        name = table.dice_leaders[0]
        night.enter(e.Roll(rolls={name: 6}), e.TakeBank(name=name, points=6000), e.Dora(piece="7s"))
    name = night.table.players[0]
    return night.enter(e.Ante(name=name, points=100), e.Deal(), e.Overrule(points={name: rng.randint(-300, 300)}))


@pytest.mark.parametrize("seed", range(8))
def test_ledgers_stay_consistent_through_random_host_entries(seed, tmp_path):
    rng, path = random.Random(seed), tmp_path / "night.db"
    with create_night(Game.KYUTENHAN, NAMES[:5], path) as night:
        for _ in range(80):
            before = night.table
            with suppress(IllegalError):
                if rng.random() < 0.3:
                    play_any_hand(night, rng)
                else:
                    night.enter(generate_host_event(night, rng))
                    if rng.random() < 0.2:
                        night.undo()
                        assert night.table == before
            for ledger in compute_ledgers(night.table):
                assert sum(ledger.balances.values()) == 0
                remaining = Counter(ledger.unpaid_balances)
                for payer, payee, points, is_paid in ledger.debts:
                    remaining.update({} if is_paid else {payer: points, payee: -points})
                assert not any(remaining.values())
                history = compute_balance_history(night.table, night.get_hands(), ledger)
                assert {name: series[-1] for name, series in history.items()} == ledger.balances
        table, points_by_name = night.table, Counter()
        for row in read_csv(export_night(night, ExportFormat.CSV)):
            assert "lost" not in row["reason"]
            points_by_name[row["name"]] += int(row["points"])
        assert points_by_name == Counter(table.balances) and table.adjustments
    with Night(path) as reopened:
        assert reopened.table == table == load_season_night(path).table


@given(st.lists(st.integers(-50, 50), min_size=1, max_size=8), st.randoms(use_true_random=False))
def test_marking_transfers_paid_in_any_order_never_changes_the_others(amounts, rng):
    balances, repayments, game = dict(zip(NAMES, [*amounts, -sum(amounts)], strict=False)), [], Game.TOPPAN
    plan = [debt[:3] for debt in create_ledger(game, {game: 1}, balances, []).debts]
    for transfer in rng.sample(plan, len(plan)):
        repayments.append(Repayment(game, *transfer))
        debts = create_ledger(game, {game: 1}, balances, repayments).debts
        assert ([debt[:3] for debt in debts], sum(debt.is_paid for debt in debts)) == (plan, len(repayments))


@given(st.lists(st.integers(-50, 50), max_size=8))
def test_booked_count_is_zero_sum_and_within_each_difference(amounts):
    differences = dict(zip(NAMES, amounts, strict=False))
    booked = balance_differences(differences)
    assert sum(booked.values()) == 0
    assert all(0 < points / differences[name] <= 1 for name, points in booked.items())
    assert sum(map(abs, booked.values())) == sum(map(abs, amounts)) - abs(sum(amounts))


def test_loan_moves_chips_and_no_balance():
    night = create_night(Game.KYUTENHAN)
    night.enter(e.MovePoints(payer="Ann", payee="Bo", points=20, is_loan=True))
    assert (night.table.get_points("Ann"), night.table.get_points("Bo"), night.table.balances["Bo"]) == (30, 70, 0)
    with pytest.raises(IllegalError, match="Ann holds only 30"):
        night.enter(e.MovePoints(payer="Ann", payee="Bo", points=31, is_loan=True))


def test_bank_never_exceeds_the_dealers_bankroll():
    night = create_toppan_night()
    night.enter(e.MovePoints(payer="Ann", payee="Bo", points=17_000))
    assert night.table.reign.bank == 3000


def test_renamed_persons_hand_is_corrected_and_the_former_name_stays_reserved():
    night = create_night(Game.KYUTENHAN)
    play_kyutenhan_hand(night)
    night.enter(e.Rename(name="Bo", new_name="Bob"))
    night.enter(night.create_correction(1, modify_record(night.get_hand(1), bet=9)))
    assert night.table.balances == {"Ann": -10, "Bob": 10, "Cy": 0}
    for event in (e.Join(name="bo"), e.Rename(name="Cy", new_name="Bo"), e.Rename(name="Cy", new_name="ANN")):
        with pytest.raises(IllegalError, match="already been used"):
            night.enter(event)


def test_recovery_keeps_hands_across_a_lost_rename_and_transfer(tmp_path):
    with create_night(Game.KYUTENHAN, path=tmp_path / "night.db") as night:
        play_kyutenhan_hand(night)
        night.enter(e.Rename(name="Bo", new_name="Bob"), e.MovePoints(payer="Cy", payee="Bob", points=4))
        lost_id = next(night.iter_entries()).id
        play_kyutenhan_hand(night)
        expected = night.table.balances, night.get_hands()
    with closing(sqlite3.connect(tmp_path / "night.db")) as db, db:
        db.execute("UPDATE entries SET crc = 7 WHERE id = ?", (lost_id,))
    recover_night(tmp_path / "night.db", tmp_path / "recovered.db")
    with Night(tmp_path / "recovered.db") as night:
        assert (night.table.balances, night.get_hands()) == expected


def test_exports_mark_the_hosts_entries_and_keep_each_games_ledger():
    night = create_toppan_night()
    night.enter(
        e.Ante(name="Bo", points=1000), e.Deal(), Fold(name="Bo"), e.Overrule(points={"Bo": -4000}, note="=fine")
    )
    night.enter(e.Exchange(points=4000), e.Start(game=Game.KYUTENHAN))
    play_kyutenhan_hand(night)
    night.enter(e.MovePoints(payer="Bo", payee="Cy", points=1, note="<tip>"))
    document = json.loads(export_night(night, ExportFormat.JSON))
    assert document["balances"] == {"Ann": 3997, "Bo": -3998, "Cy": 1}
    assert [ledger["balances"]["Bo"] for ledger in document["ledgers"]] == [2, -4000]
    assert [hand.get("overruled") for hand in document["hands"]] == [True, None]
    assert document["bank_events"][-1] == {"after_hand": 1, "kind": "exchange", "name": "Ann", "points": 4000}
    dealer_row = read_csv(export_night(night, ExportFormat.CSV))[1]
    assert [dealer_row[key] for key in ("bank", "dora_indicator", "bank_events", "overruled", "note", "date")] == [
        *("4000", "7s", "Ann banks 4,000", "yes", "'=fine", document["date"][:10])
    ]
    page = export_night(night, ExportFormat.HTML).decode()
    expected_texts = ("overruled", "Ann exchanges +4,000", "Ante 1 + bet 2", "Bo gives Cy 1 (&lt;tip&gt;)")
    assert all(text in page for text in expected_texts)


def test_season_has_standings_statistics_and_carried_over_debts(tmp_path):
    with create_night(Game.KYUTENHAN, path=tmp_path / "b.db") as night:
        night.enter(e.Ante(name="Bo", points=1), e.Deal(), Hit(name="Ann", piece="10"), e.Settle())
        night.undo()
        play_kyutenhan_hand(night)
        bluff = play_kyutenhan_hand(night)
        night.enter(night.create_correction(2, modify_record(bluff, hand="7 8")))
        night.enter(e.MarkPaid(repayment=Repayment(Game.KYUTENHAN, "Cy", "Bo", 3)))
    with create_toppan_night(("ANN", "Bo", "<b>=Di"), tmp_path / "a.db") as night:
        play_toppan_hand(night)
        night.enter(e.Start(game=Game.KYUTENHAN))
        play_kyutenhan_hand(night, player_piece="2H")
    season = compute_season(map(load_season_night, sorted(tmp_path.glob("*.db"))))
    document = json.loads(export_season(season, ExportFormat.JSON))
    assert document["balances"] == {
        "kyutenhan": {"Bo": 3, "ANN": 0, "<b>=Di": 0, "Cy": -3},
        "toppan": {"Bo": 1000, "<b>=Di": 0, "ANN": -1000},
    }
    assert (document["transfers"]["kyutenhan"], document["history"]["kyutenhan"]["Bo"]) == ([], [0, 6, 3])
    rows = {(row["game"], row["name"]): row for row in read_csv(export_season(season, ExportFormat.CSV))}
    keys = ("nights", "hands", "win_rate", "bluffs_caught", "best_night")
    assert [rows["kyutenhan", "Bo"][key] for key in keys] == ["2", "3", "0.5", "1", "6"]
    assert (rows["kyutenhan", "Cy"]["caught_bluffing"], rows["toppan", "ANN"]["unpaid"]) == ("1", "-1000")
    page = export_season(season, ExportFormat.HTML).decode()
    assert "&lt;b&gt;=Di" in page and "<b>" not in page


def load_season_debts(*paths):
    season = compute_season(map(load_season_night, paths))
    return season, season.games[Game.KYUTENHAN].ledger.debts


@pytest.fixture
def paid_season_paths(tmp_path):
    """Ann owes Bo 3 from the first night, and Bo owes Cy 3 from the second. Ann has paid Cy in the season."""
    paths = [tmp_path / "1.db", tmp_path / "2.db"]
    for path, names in zip(paths, (("Ann", "Bo", "Cy"), ("Bo", "Cy", "Di")), strict=True):
        with create_night(Game.KYUTENHAN, names, path) as night:
            play_kyutenhan_hand(night)
    season, [debt] = load_season_debts(*paths)
    toggle_season_debt(season, Game.KYUTENHAN, debt)
    return paths


def test_night_takes_no_payment_or_rate_while_a_season_payment_covers_it(paid_season_paths):
    payment = e.MarkPaid(repayment=Repayment(Game.KYUTENHAN, "Bo", "Cy", 3))
    for path in paid_season_paths:
        with Night(path) as night:
            assert not any(map(Session(night).enter, (payment, e.SetRate(points=5))))
            assert "settled in the season" in export_night(night, ExportFormat.HTML).decode()
    season, [debt] = load_season_debts(*paid_season_paths)
    toggle_season_debt(season, Game.KYUTENHAN, debt)
    with Night(paid_season_paths[1]) as night:
        assert Session(night).enter(payment)


def test_undone_payment_is_not_redone_once_it_was_marked_in_the_season(tmp_path):
    with create_night(Game.KYUTENHAN, path=tmp_path / "1.db") as night:
        play_kyutenhan_hand(night)
        session = Session(night)
        session.enter(e.MarkPaid(repayment=Repayment(Game.KYUTENHAN, "Ann", "Bo", 3)))
        session.undo()
        season, [debt] = load_season_debts(night.path)
        toggle_season_debt(season, Game.KYUTENHAN, debt)
        session.redo()
        assert session.error and load_season_debts(night.path)[1] == [("Ann", "Bo", 3, True)]


def test_season_payment_holds_for_any_range_and_after_a_rename(paid_season_paths):
    for paths in (paid_season_paths, paid_season_paths[:1], paid_season_paths[1:]):
        assert load_season_debts(*paths)[1] == [("Ann", "Cy", 3, True)]
    with Night(paid_season_paths[0]) as night:
        night.enter(e.Rename(name="Ann", new_name="Anna"))
    assert load_season_debts(*paid_season_paths)[1] == [("Anna", "Cy", 3, True)]


def test_recovered_night_counts_once_in_a_season(tmp_path):
    with create_night(Game.KYUTENHAN, path=tmp_path / "1.db") as night:
        play_kyutenhan_hand(night)
    recover_night(tmp_path / "1.db", tmp_path / "1 recovered.db")
    assert load_season_debts(*tmp_path.glob("*.db"))[1] == [("Ann", "Bo", 3, False)]


@pytest.mark.parametrize("name", ["kyutenhan.db", "toppan.db", "capped.db"])
def test_season_reads_format_1_nights(v1, name):
    with Night(v1 / name, is_writable=False) as night:
        [part] = compute_season([load_season_night(v1 / name)]).games.values()
        assert {standing.name: standing.balance for standing in part.standings} == night.table.balances
        assert sum(s.hands for s in part.standings) == sum(len(h.points_by_name) for h in night.get_hands() if h.record)


def test_season_refuses_a_damaged_hand(v1):
    with closing(sqlite3.connect(v1 / "toppan.db")) as db, db:
        db.execute("UPDATE entries SET hands = replace(hands, '1', '2')")
    with pytest.raises(DamagedNightError):
        load_season_night(v1 / "toppan.db")


def test_stack_includes_white_chips():
    assert list(map(convert_to_stack, (3, 12, 50, 53))) == [Chips(3, 0), Chips(7, 1), Chips(10, 8), Chips(8, 9)]


def test_tally_counts_tiles_without_suits_and_limits_their_copies():
    shoe = Shoe(Game.TOPPAN, ("5*",) * 8 + ("5m", "0p", "1z", "2z"))
    assert [tally_values(shoe)[value] for value in ("½", "4", "5", "東")] == [23, 12, 2, 3]
    for name in ("5*", "5s"):
        with pytest.raises(IllegalError, match="only 9"):
            shoe.draw_piece(parse_piece(Game.TOPPAN, name))
