import re
from pathlib import Path

from assistant.cli import COMMANDS
from assistant.night.catalog import load_preset
from assistant.night.hand_file import read_hand
from assistant.night.key_file import read_keys
from assistant.rules.house_rules import HouseRules
from assistant.rules.record import settle_record
from assistant.vision.calibration.layout import load_layout

FILES_PAGE = (Path(__file__).parents[1] / "docs" / "files.md").read_text(encoding="utf-8")


def test_documented_examples_parse(tmp_path):
    paths = []
    for number, text in enumerate(re.findall(r"```\w+\n(.*?)```", FILES_PAGE, re.DOTALL)):
        paths.append(tmp_path / str(number))
        paths[-1].write_text(text, encoding="utf-8")
    kyutenhan_path, toppan_path, preset, layout, keys = paths
    assert (settle_record(read_hand(kyutenhan_path)).net["Aoi"], settle_record(read_hand(toppan_path)).net["Leo"]) == (
        14,
        -300,
    )
    assert load_preset(preset).rules == HouseRules()
    assert (len(load_layout(layout).seats), len(read_keys(keys))) == (1, 2)


def test_every_command_is_documented():
    assert set(COMMANDS) <= set(re.findall(r"`(\w+)", FILES_PAGE.partition("## Your folder")[0]))
