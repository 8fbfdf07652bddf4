"""Locations of bundled resources and user data."""

import os
from pathlib import Path
from typing import Literal

import platformdirs

_PACKAGE_DIRECTORY = Path(__file__).parent


def get_resource_directory(name: Literal["models", "calibration"]) -> Path:
    """Return the directory `name`, which is inside the package in a wheel and beside it in a checkout."""
    packaged_directory = _PACKAGE_DIRECTORY / name
    return packaged_directory if packaged_directory.is_dir() else _PACKAGE_DIRECTORY.parent / name


def get_user_directory(
    kind: Literal["nights", "backups", "layouts", "sets", "presets", "settings", "reads", "models", "reports", "logs"],
) -> Path:
    """Return the user data directory for `kind`, creating it. DEALER_ASSISTANT_HOME overrides the parent."""
    home = os.environ.get("DEALER_ASSISTANT_HOME") or platformdirs.user_data_dir("dealer-assistant", appauthor=False)
    directory = Path(home) / kind
    directory.mkdir(parents=True, exist_ok=True)
    return directory
