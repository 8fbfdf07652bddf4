import json
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from assistant.cli import build_app

DOCUMENTED_SCENARIO = re.findall(
    r"```\n(game .*?)```", (Path(__file__).parents[2] / "docs/scenarios.md").read_text("utf-8"), re.S
)[0]
PAID = {"paid": [{"Aki": 2, "Ben": 0, "dealer": -2}], "open_question": False}


def run_replay(tmp_path, *texts):
    paths = [tmp_path / f"{index}.steps" for index in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text.encode())
    result = CliRunner().invoke(build_app("replay"), ["replay", "--json", *map(str, paths)])
    return result.exit_code, [json.loads(line) for line in result.stdout.splitlines()]


def test_documented_scenario_is_paid_however_it_is_saved(tmp_path):
    variant = "\ufeff" + DOCUMENTED_SCENARIO.replace("7S", "７ｓ").replace("put", "PUT").replace("\n", "\r\n\r\n")
    assert run_replay(tmp_path, DOCUMENTED_SCENARIO, variant) == (0, [PAID, PAID])


def test_open_question_is_printed(tmp_path):
    _, (line,) = run_replay(tmp_path, DOCUMENTED_SCENARIO.replace("8C", "?"))
    assert line == {"paid": [], "open_question": True, "question": "Which piece does Aki have here?"}


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("5 put x Zed 0 7H", "Zed"),
        ("nan take a", "cannot parse"),
        ("1e9 take a", "range"),
        ("5 put x Aki 0 7H bent", "bent"),
    ],
)
def test_bad_file_gets_one_error_and_the_others_still_run(tmp_path, step, cause):
    exit_code, (refused, accepted) = run_replay(tmp_path, DOCUMENTED_SCENARIO + step, DOCUMENTED_SCENARIO)
    assert (exit_code, accepted) == (2, PAID)
    assert "line 12" in refused["error"]
    assert cause in refused["error"]
