import gc
import os
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import settings

import assistant  # noqa: F401 - imports sqlite3 before pytest-qt loads Qt

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["WAKEPY_FAKE_SUCCESS"] = "1"  # do not change the desktop's power settings
os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])  # subprocesses run this checkout, installed or not
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell starts background jobs with SIGINT ignored
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated_home_directory(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("DEALER_ASSISTANT_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture(autouse=True)
def collect_garbage():
    """Once a test has opened a window, the process collects only on a timer, which needs the event loop."""
    yield
    if not gc.isenabled():
        gc.collect(1)


@pytest.fixture
def shared():
    """The directory of external photos and worked cases, which is not part of the project."""
    directory = Path(__file__).parents[2] / "shared"
    if not directory.is_dir():
        pytest.skip("the outside data is not here")
    return directory


@pytest.fixture
def v1(tmp_path):
    """A copy of the files that the first release wrote. Every release must open the unchanged originals."""
    return Path(shutil.copytree(Path(__file__).parent / "fixtures" / "v1", tmp_path / "v1"))
