"""The command line. Each command has its own module, and defers slow imports until it runs."""

import importlib
import io
import os
import sys

import typer

from assistant.cli.output import print_error
from assistant.errors import DamagedNightError, InputError

# The command NAME is the function `run_NAME` in the module NAME.
COMMANDS = (
    "demo",
    "settle",
    "detect",
    "watch",
    "simulate",
    "export",
    "season",
    "recover",
    "replay",
    "nights",
    "cameras",
    "calibrate",
    "teach",
    "dataset",
    "train",
    "score",
    "benchmark",
)


def build_app(command_name: str | None = None) -> typer.Typer:
    """Return the app with only `command_name`, which starts faster, or with all commands if it is unknown."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(invoke_without_command=True)(importlib.import_module("assistant.cli.dashboard").run_dashboard)
    for name in [command_name] if command_name in COMMANDS else COMMANDS:
        app.command(name)(getattr(importlib.import_module(f"assistant.cli.{name}"), f"run_{name}"))
    return app


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        exit_status = build_app(sys.argv[1] if len(sys.argv) > 1 else None)(standalone_mode=False)
    except DamagedNightError as error:
        print_error(f"{error}; try `dealer-assistant recover DAMAGED OUTPUT`")
        exit_status = 2
    except InputError as error:
        print_error(str(error))
        exit_status = 2
    except (typer.Abort, KeyboardInterrupt):
        exit_status = 130
    except MemoryError:
        print_error("out of memory")
        exit_status = 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        exit_status = 0
    except OSError as error:
        print_error(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        exit_status = 2
    except Exception as error:
        # Typer's base class for usage errors is private, so they are detected by this method.
        if not hasattr(error, "format_message"):
            raise
        print_error(" ".join(error.format_message().split()))
        exit_status = 2
    sys.exit(exit_status)
