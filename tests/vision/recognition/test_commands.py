import json
import sys

import numpy as np
import pytest

from assistant.cli import main
from assistant.dataset import corrections
from assistant.vision.image_io import load_image, save_image
from assistant.vision.recognition import adaptation
from assistant.vision.recognition.types import CARDS, TILES


@pytest.fixture
def run_command(monkeypatch, capfd, tmp_path):
    def run_main(*arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["dealer-assistant", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        output, errors = capfd.readouterr()
        return exit_info.value.code or 0, output.splitlines(), errors.splitlines()

    return run_main


@pytest.fixture
def photo(render_table, tmp_path):
    save_image(tmp_path / "卓.jpg", render_table("tiles", ["1m", "0p", "back"], column_count=3)[0])
    return "卓.jpg"


def test_detect_continues_after_an_invalid_file(run_command, photo, tmp_path):
    (tmp_path / "bad.jpg").write_text("no picture")
    status, lines, errors = run_command("detect", "--game", "toppan", "--json", photo, "bad.jpg", "./" + photo)
    assert (status, len(errors)) == (2, 1)
    assert "bad.jpg" in errors[0]
    first, bad, second = map(json.loads, lines)
    assert (bad["image"], bad["pieces"]) == ("bad.jpg", []) and bad["error"] in errors[0]
    assert (first["image"], second["image"]) == (photo, "./" + photo)
    assert [(piece["face"], piece["sure"]) for piece in first["pieces"]] == [("1m", True), ("0p", True), ("back", True)]
    assert first["pieces"][0]["box"] == pytest.approx([47, 41, 83, 89], abs=4)


def test_annotated_copy_never_overwrites_the_photo(run_command, photo, tmp_path):
    before = (tmp_path / photo).read_bytes()
    assert run_command("detect", "--game", "toppan", "--annotate", ".", photo) == (0, [f"{photo}: 1m 0p back"], [])
    assert (tmp_path / photo).read_bytes() == before
    assert max(load_image(tmp_path / "卓-2.jpg").shape) == 900


def test_detect_on_a_real_photo(run_command, shared):
    path = shared / "data/test/predrag-single/10H.jpg"
    assert run_command("detect", "--game", "kyutenhan", path) == (0, [f"{path}: 10H"], [])


def test_teach_previews_saves_lists_and_deletes(run_command, photo, tmp_path, monkeypatch):
    monkeypatch.setattr(adaptation, "MAX_VIEWS_PER_PATCH", 8)
    teach_command = ("teach", "--game", "toppan")
    assert run_command(*teach_command, "ours", photo, "--sheet", "sheet.png")[0] == 0
    assert (tmp_path / "sheet.png").exists()
    assert run_command(*teach_command)[1] == []
    assert run_command(*teach_command, "ours", photo, "--fix", "7=1m")[0] == 2
    assert "from 1 pictures" in run_command(*teach_command, "ours", photo, "--fix", "１＝none")[1][0]
    assert run_command(*teach_command)[1] == ["ours"]
    assert run_command("detect", "--game", "toppan", "--set", "OURS", photo)[1] == [f"{photo}: 1m 0p back"]
    run_command(*teach_command, "ours", "--forget")
    assert run_command("detect", "--game", "toppan", "--set", "ours", photo)[0] == 2


def test_score_counts_confident_results_and_draws_failures(run_command, photo, tmp_path):
    rows = [
        {"image": photo, "tiles": ["1m", "5p", "back", "flower"]},
        {"image": photo, "tiles": ["1m"], "complete": False},
    ]
    (tmp_path / "labels.jsonl").write_text("\n".join(map(json.dumps, rows)))
    status, lines, errors = run_command("score", "absent", ".", "--misses", "--sheets", "sheets")
    assert (status, len(errors)) == (2, 1)
    assert lines == [f"  {photo}: missed 5p; wrongly named 0p", ".: recall 0.667 (2/3), precision 0.500 (1/2)"]
    assert len(list((tmp_path / "sheets").iterdir())) == 1


def test_scenes_export_as_a_yolo_dataset(run_command, tmp_path):
    assert run_command("dataset", "out", "--game", "kyutenhan", "--scenes", 4)[0] == 0
    images, labels = (sorted((tmp_path / "out" / part).rglob("*.*")) for part in ("images", "labels"))
    assert [(path.parent.name, path.stem) for path in images] == [(path.parent.name, path.stem) for path in labels]
    assert [path.parent.name for path in images] == ["train", "train", "train", "val"]
    rows = np.array([line.split() for path in labels for line in path.read_text().splitlines()], float)
    assert len(rows) > 10
    assert rows[:, 0].max() <= len(CARDS)
    assert 0 < rows[:, 1:].min() <= rows[:, 1:].max() <= 1
    assert run_command("dataset", "out", "--game", "kyutenhan")[0] == 2


def test_newest_corrections_are_exported_by_piece_type(run_command, tmp_path, monkeypatch):
    assert run_command("dataset", "out", "--game", "toppan", "--corrected")[0] == 2
    monkeypatch.setattr(corrections, "MAX_CORRECTION_COUNT", 2)
    for face in ("1m", "2s", "2S"):
        corrections.save_correction(np.zeros((300, 400, 3), np.uint8), (100, 100, 130, 150), face)
    assert run_command("dataset", "out", "--game", "toppan", "--corrected")[0] == 0
    (label,) = (tmp_path / "out/labels").rglob("*.txt")
    assert list(map(float, label.read_text().split())) == pytest.approx(
        [TILES.index("2s"), 0.5, 0.5, 0.6, 5 / 7], abs=1e-4
    )
