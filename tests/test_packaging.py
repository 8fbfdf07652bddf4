"""The declared dependencies select one Qt and one OpenCV on each platform."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
HEADLESS = {"opencv-python-headless", "ultralytics-opencv-headless"}


@pytest.mark.parametrize(
    ("platform", "machine", "expected_opencv", "allows_old_qt"),
    [
        ("win32", "AMD64", {"opencv-python", "ultralytics"}, False),
        ("darwin", "arm64", HEADLESS, False),
        ("linux", "x86_64", HEADLESS, False),
        ("linux", "aarch64", HEADLESS, True),
    ],
)
def test_markers_select_one_opencv_and_one_qt(platform, machine, expected_opencv, allows_old_qt):
    environment = {"sys_platform": platform, "platform_machine": machine}
    declared = map(Requirement, PROJECT["dependencies"] + PROJECT["optional-dependencies"]["train"])
    selected = [item for item in declared if not item.marker or item.marker.evaluate(environment)]
    assert {item.name for item in selected if item.name.startswith(("opencv", "ultralytics"))} == expected_opencv
    [qt] = (item for item in selected if item.name.startswith("PySide6"))
    assert qt.specifier.contains("6.8.0.2") == allows_old_qt


@pytest.mark.parametrize(
    "module", ["assistant.files, assistant.ui.app", "scripts.screenshots", "assistant.vision.recognition"]
)
def test_libraries_load_in_a_working_order(module):
    subprocess.run([sys.executable, "-c", f"import {module}, onnxruntime, sqlite3"], check=True)
