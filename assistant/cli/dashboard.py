"""`dealer-assistant` with no command."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from assistant.errors import InputError


@contextmanager
def require_qt_libraries() -> Iterator[None]:
    """Convert an ImportError to an InputError. Qt needs system libraries that pip cannot install."""
    try:
        yield
    except ImportError as error:
        raise InputError("the window needs a library that is missing (see the README): {cause}", cause=error) from error


def run_dashboard(
    context: typer.Context,
    night_path: Annotated[
        Path | None, typer.Option("--night", metavar="FILE", help="Open this night in the dashboard.")
    ] = None,
    show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """A camera referee and ledger for Kyūtenhan and Toppan. With no command, opens the dashboard."""
    if show_version:
        from importlib import metadata

        print(f"dealer-assistant {metadata.version('dealer-assistant')}")
        raise typer.Exit
    if context.invoked_subcommand:
        return
    if night_path and not night_path.exists():
        raise InputError("{path}: no such file", path=night_path)
    with require_qt_libraries():
        from assistant.presentation.settings import open_user_settings
        from assistant.ui.app import get_application, run_event_loop
        from assistant.ui.window import MainWindow

    app = get_application()
    window = MainWindow(open_user_settings())
    if night_path:
        window.open_night(night_path)
    else:
        window.resume_night()
    run_event_loop(app, window)
