"""From `simulate` through a real video file to `watch`."""

import json
import subprocess
import sys

import pytest

from assistant.night.hand_file import read_hand
from assistant.night.night import Night
from assistant.rules.game import Game
from assistant.rules.record import settle_record

PROGRAM = [sys.executable, "-m", "assistant"]


@pytest.fixture(scope="module", params=Game)
def simulated_night(request, tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("film") / "卓"
    subprocess.run(
        [*PROGRAM, "simulate", "--game", request.param, "--rounds", "2", "--people", "3", output_directory], check=True
    )
    return request.param, output_directory


def build_watch_arguments(simulated_night, night):
    game, output_directory = simulated_night
    files = ["--layout", output_directory / "layout.toml", "--keys", output_directory / "keys.jsonl", "--night", night]
    return ["watch", "--game", game, "--json", *files, output_directory / "table.mp4"]


def test_simulated_night_is_refereed_and_exported(run_cli, simulated_night, tmp_path):
    result = run_cli(*build_watch_arguments(simulated_night, tmp_path / "night.db"))
    *hands, summary = result.json_lines
    expected_records = [read_hand(path) for path in sorted((simulated_night[1] / "hands").iterdir())]
    assert [(hand["hand"], hand["questions"], hand["net"]) for hand in hands] == [
        (number, 0, settle_record(expected_record).net) for number, expected_record in enumerate(expected_records, 1)
    ]
    assert (result.exit_status, result.stderr) == (0, "")
    assert summary["frames"] > 600 and summary["seen"]
    actual_export, expected_export = (
        run_cli("export", directory / "night.db", "--format", "json").stdout
        for directory in (tmp_path, simulated_night[1])
    )
    assert json.loads(actual_export)["balances"] == json.loads(expected_export)["balances"]
    second_result = run_cli(*build_watch_arguments(simulated_night, tmp_path / "night.db"))
    assert second_result.exit_status == 2 and "already holds a night" in second_result.stderr


def test_printed_hand_survives_sigkill(simulated_night, tmp_path):
    with subprocess.Popen(
        [*PROGRAM, *build_watch_arguments(simulated_night, tmp_path / "night.db")], stdout=subprocess.PIPE
    ) as watch:
        printed = json.loads(watch.stdout.readline())
        watch.kill()
    with Night(tmp_path / "night.db") as night:
        assert night.get_hand(1).settlement.net == printed["net"]
