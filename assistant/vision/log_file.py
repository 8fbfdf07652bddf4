"""The log of the camera and the pipeline. It never holds a face, a frame or a stream's credentials."""

import logging
from contextlib import suppress
from logging.handlers import RotatingFileHandler

from assistant.paths import get_user_directory

MAX_FILE_BYTES, BACKUP_COUNT = 1 << 20, 2


def open_log_file() -> None:
    """Send the records of this package to `logs/vision.log`. A night continues without a log if that fails."""
    logger = logging.getLogger("assistant.vision")
    for previous in [handler for handler in logger.handlers if isinstance(handler, RotatingFileHandler)]:
        logger.removeHandler(previous)
        previous.close()
    with suppress(OSError):
        path = get_user_directory("logs") / "vision.log"
        handler = RotatingFileHandler(path, maxBytes=MAX_FILE_BYTES, backupCount=BACKUP_COUNT, encoding="utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(module)s: %(message)s"))
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        logging.raiseExceptions = False  # a full disk must not print a traceback for each record
