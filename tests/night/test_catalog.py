from functools import reduce

import pytest

from assistant.night import events as e
from assistant.night.catalog import choose_new_night_path, load_preset, load_presets, save_preset
from assistant.night.key_file import TimedEvent, read_keys, write_keys
from assistant.night.night import Night
from assistant.night.reducer import apply_event
from assistant.night.table import Table
from assistant.paths import get_user_directory
from assistant.rules.house_rules import HouseRules
from assistant.vision.calibration.layout import load_layout


@pytest.mark.parametrize(
    ("game", "balances", "turn"),
    [
        ("kyutenhan", {"Aki": -12, "Ben": -25, "Chie": 0, "Dan": 37}, "Dan"),
        ("toppan", {"Aki": -101, "Ben": -1800, "Chie": 2801, "Dan": -900}, "Aki"),
    ],
)
def test_v1_nights_open_mid_hand(v1, game, balances, turn):
    with Night(v1 / f"{game}.db") as night:
        assert (night.table.balances, night.table.hand.turn) == (balances, turn)
        assert [hand.is_corrected for hand in night.get_hands()] == [True, False, False, False]
        events = [event for entry in [*night.iter_entries()][::-1] for event in entry.events]
        assert reduce(apply_event, events, Table()) == night.table
        assert night.redo().events == (e.Misdeal(),)


def test_v1_preset_layout_and_keys_open(v1):
    preset, layout = load_preset(v1 / "preset.toml"), load_layout(v1 / "layout.toml")
    assert (preset.name, preset.toppan_ante, preset.kyutenhan.limit, preset.toppan.chip_unit) == ("金曜の会", 50, 5, 10)
    assert (layout.mirrored, len(layout.seats), layout.seats[0].bet[1]) == (True, 3, (0.6, 0.63))
    assert read_keys(v1 / "keys.jsonl")[9] == TimedEvent(4.5, e.TakeBank(name="Chie", points=7000))


def test_presets_accept_any_name_and_skip_unreadable_file():
    saved = {name: HouseRules(toppan_ante=n) for n, name in enumerate(["../up", "CON", "con", "金曜", '"?"'], 1)}
    assert {save_preset(name, rules).parent for name, rules in saved.items()} == {get_user_directory("presets")}
    (get_user_directory("presets") / "later.toml").write_text("version = 2\nnew_rule = true")
    loaded, [error] = load_presets()
    assert loaded == saved and "newer version" in str(error)


def test_new_night_path_is_unused():
    choose_new_night_path().touch()
    assert not choose_new_night_path().exists()


def test_keys_are_sorted_and_names_canonicalized(tmp_path):
    keys = [
        TimedEvent(2, e.Ante(name="ＡＮＮ", points=1)),
        TimedEvent(0, e.Join(name="Ann")),
        TimedEvent(1, e.Roll(rolls={"ann": 3})),
    ]
    write_keys(tmp_path / "keys.jsonl", keys)
    assert [key.event for key in read_keys(tmp_path / "keys.jsonl")] == [
        e.Join(name="Ann"),
        e.Roll(rolls={"Ann": 3}),
        e.Ante(name="Ann", points=1),
    ]
