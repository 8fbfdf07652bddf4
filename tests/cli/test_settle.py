import json
from pathlib import Path

import pytest

WORKED_CASES = sorted((Path(__file__).parents[1] / "fixtures" / "hands").iterdir())
KYUTENHAN_NET = {"葵": 14, "Leo": -4, "Nao": 2, "Kei": 0, "dealer": -12}
TOPPAN_NET = {"葵": 1500, "Leo": -300, "Nao": -100, "dealer": -1100}


def test_missing_file_does_not_affect_other_results(run_cli, v1):
    result = run_cli("settle", v1 / "kyutenhan.toml", v1 / "missing.toml", v1 / "toppan.toml", "--json")
    assert [line.get("net") for line in result.json_lines] == [KYUTENHAN_NET, None, TOPPAN_NET]
    assert (result.json_lines[0]["required_challenges"], result.json_lines[1]) == (
        3,
        {"error": "No such file or directory"},
    )
    assert (result.exit_status, result.stderr.count("\n")) == (2, 1)


def test_control_characters_in_names_are_escaped(run_cli, v1):
    path = v1 / "toppan.toml"
    path.write_text(path.read_text(encoding="utf-8").replace("Leo", r"L\u001b[2Jo\n"), encoding="utf-8")
    result = run_cli("settle", path)
    assert result.stdout.splitlines()[1:3] == [
        "    +1,500  葵  a special hand: 500 × 2 Toppan × 2 dora = 2,000, cut to 1,500 by the bank",
        r"      -300  L\x1b[2Jo  3 loses to the dealer's 4: 100 ante + 200 = 300",
    ]


@pytest.mark.parametrize("path", WORKED_CASES, ids=lambda path: path.stem)
def test_worked_case(run_cli, path):
    """The last line of each file holds its expected result or error message."""
    prefix, _, expected = path.read_text(encoding="utf-8").splitlines()[-1].partition(": ")
    result = run_cli("settle", "--json", path)
    [line] = result.json_lines
    if prefix == "# error":
        assert result.exit_status == 2 and expected in line["error"]
    else:
        del line["reasons"]
        assert (result.exit_status, line) == (0, json.loads(expected))


def test_external_worked_cases(run_cli, shared):
    paths = sorted((shared / "rules" / "cases").glob("*.toml"))
    assert paths
    for path, line in zip(paths, run_cli("settle", "--json", *paths).json_lines, strict=True):
        prefix, _, expected = path.read_text(encoding="utf-8").splitlines()[-1].partition(": ")
        if prefix == "# refused":
            assert list(line) == ["error"], path
        else:
            assert line.items() >= json.loads(expected).items(), path
