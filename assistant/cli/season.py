"""`dealer-assistant season`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer


def run_season(
    night_paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[NIGHT]...", help="Nights' files; all saved nights if left out.")
    ] = None,
    export_format: Annotated[Literal["json", "csv", "html"], typer.Option("--format", case_sensitive=False)] = "json",
) -> None:
    """Print the standings, unpaid balances and statistics of several nights."""
    from assistant.night.catalog import list_night_paths
    from assistant.night.export import ExportFormat
    from assistant.night.season import compute_season, load_season_night
    from assistant.night.season_export import export_season

    unique_paths = {path.resolve(): path for path in night_paths or list_night_paths()}
    season = compute_season(map(load_season_night, unique_paths.values()))
    sys.stdout.buffer.write(export_season(season, ExportFormat(export_format)))
    sys.stdout.flush()
