import json
import sys
from typing import NamedTuple

import pytest

from assistant.cli import main


class CommandResult(NamedTuple):
    exit_status: int
    stdout: str
    stderr: str

    @property
    def json_lines(self):
        return [json.loads(line) for line in self.stdout.splitlines()]


@pytest.fixture
def run_cli(monkeypatch, capfd):
    """Run the CLI in this process. Output from C libraries is captured too."""

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["dealer-assistant", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        return CommandResult(exit_info.value.code or 0, *capfd.readouterr())

    return run_command
