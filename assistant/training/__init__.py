"""Training and export: the only package that needs the `train` extra.

Importing it disables Ultralytics' network access and isolates it from the user's Ultralytics settings.
"""

import importlib
import os

from PIL import Image

from assistant.paths import get_user_directory

os.environ |= {
    "YOLO_OFFLINE": "1",
    "YOLO_AUTOINSTALL": "False",
    "YOLO_VERBOSE": "False",
    "YOLO_CONFIG_DIR": str(get_user_directory("settings")),
    "ORT_DISABLE_TELEMETRY": "1",
}
# Ultralytics replaces Pillow's `open` with one that tries to install a HEIF plugin after any decoding error.
_pillow_open = Image.open
importlib.import_module("ultralytics")
Image.open = _pillow_open
