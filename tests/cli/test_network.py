"""No command uses the network. System calls are traced, because native libraries bypass Python's sockets."""

import os
import re
import shutil
import subprocess
import sys
from itertools import repeat
from urllib.parse import urlsplit

import pytest

from assistant.vision.image_io import save_image
from tests.vision.capture.cameras import create_test_image, serve_mjpeg

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")

RUNNER = """
import sys
from assistant.cli import build_app
for command in sys.argv[1:]:
    build_app(command.split()[0])(command.split(), standalone_mode=False)
"""


def trace_network_calls(directory, *commands):
    """Return the process result and each traced call with an internet address. Every such call is made to fail."""
    calls, log = "connect,sendto,sendmsg,sendmmsg", directory / "calls.log"
    tracer = ["strace", "-f", "--seccomp-bpf", "-o", log, f"-etrace={calls}", f"-einject={calls}:error=EACCES"]
    # Libraries disable telemetry under pytest and in CI, so those variables are removed.
    env = {name: text for name, text in os.environ.items() if name.startswith(("PATH", "PYTHON", "QT_", "DEALER_"))}
    result = subprocess.run(
        [*tracer, sys.executable, "-c", RUNNER, *commands],
        cwd=directory,
        env=env | {"HOME": str(directory)},
        capture_output=True,
        text=True,
    )
    return result, re.findall(r".*AF_INET.*", log.read_text())


def test_commands_open_no_connection(v1):
    save_image(v1 / "table.png", create_test_image())
    result, calls = trace_network_calls(
        v1,
        "settle toppan.toml",
        "export toppan.db --format html",
        "cameras",
        "detect --game kyutenhan table.png",
        "calibrate table.png",
        "demo --game kyutenhan --hands 1 --json",
    )
    assert (result.returncode, calls) == (0, []), result.stderr


def test_trace_shows_only_the_stream_connection(tmp_path):
    with serve_mjpeg(repeat(create_test_image())) as url:
        _, calls = trace_network_calls(tmp_path, f"watch --game toppan {url}")
    assert calls and all(f"htons({urlsplit(url).port})" in call for call in calls)
