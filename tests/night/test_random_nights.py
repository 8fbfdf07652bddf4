"""Simulated nights, interleaved with random events."""

import random
from collections import Counter
from contextlib import suppress
from functools import reduce

import pytest

from assistant.errors import InputError
from assistant.night import events as e
from assistant.night.night import Night
from assistant.night.reducer import apply_event
from assistant.night.table import Table
from assistant.rules.game import Game
from assistant.rules.record import settle_record
from assistant.rules.shoe import ALL_PIECES
from assistant.simulate.bots import NAMES, play_night


def generate_random_event(night, rng):
    name, piece = rng.choice(NAMES[:5]), rng.choice(ALL_PIECES[night.table.game]).name
    hands, hand = [hand for hand in night.get_hands() if hand.record], night.table.hand
    if hands and rng.random() < 0.4:
        old_hand = rng.choice(hands)
        first, *others = old_hand.record.players
        changed = first.model_copy(update={"hand": " ".join([piece, *first.hand.split()[1:]])})
        return night.create_correction(
            old_hand.number, old_hand.record.model_copy(update={"players": (changed, *others)})
        )
    return rng.choice(
        [
            e.Leave(name=name),
            e.Join(name=name),
            e.Sit(name=name, seat=rng.randint(1, 12)),
            e.ChooseDealer(name=name),
            e.Start(game=rng.choice(list(Game))),
            e.Seen(piece=piece),
            e.Dora(piece=piece, instead=True),
            e.Shuffle(already=rng.random() < 0.5),
            e.Revise(moves=hand.moves[:-1] if hand else ()),
            *(kind() for kind in (e.Deal, e.Misdeal, e.Void, e.Retire, e.Settle)),
        ]
    )


def assert_ledger_invariants(night):
    table, points_by_name = night.table, Counter()
    for hand in night.get_hands():
        points_by_name.update(hand.points_by_name)
    assert table.balances == {name: points_by_name[name] for name in table.balances}
    assert sum(table.balances.values()) == 0
    assert not table.reign or table.reign.bank >= 0
    assert table.shoe.get_unseen_pieces().total() == table.shoe.remaining_count + table.shoe.hidden_count


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("game", Game)
def test_ledger_invariants_hold_through_random_events_undo_redo_and_reopening(game, seed, tmp_path):
    rng, path = random.Random(seed), tmp_path / "night.db"
    with Night(path, is_durable=False) as night:
        for simulated_event in play_night(game, seed, 8, people_count=3 + seed % 3):
            night.enter(simulated_event.event)
            tables = [night.table]
            for _ in range(rng.choice([0, 0, 0, 1, 6])):
                with suppress(InputError):
                    night.enter(generate_random_event(night, rng))
                    tables.append(night.table)
                    assert_ledger_invariants(night)
            if rng.random() < 0.05:
                with Night(path, is_writable=False) as reopened:
                    assert (reopened.table, list(reopened.iter_hand_versions())) == (
                        night.table,
                        list(night.iter_hand_versions()),
                    )
            while len(tables) > 1:
                night.undo()
                night.redo()
                assert night.table == tables.pop()
                night.undo()
            assert night.table == simulated_event.table
        assert_ledger_invariants(night)
        events = [event for entry in [*night.iter_entries()][::-1] for event in entry.events]
        assert reduce(apply_event, events, Table()) == night.table
        assert all(settle_record(hand.record) == hand.settlement for hand in night.get_hands())
    with Night(path) as reopened:
        assert (reopened.table, reopened.can_redo) == (night.table, night.can_redo)
