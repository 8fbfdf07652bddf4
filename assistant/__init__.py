"""A camera referee and ledger for Kyūtenhan and Toppan."""

import os

# Must precede Qt and onnxruntime. They load the system's libstdc++, which can be too old for Python's own SQLite.
import sqlite3  # noqa: F401

# Libraries read these once, at import. They disable telemetry and library logging to the terminal.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS", "0")
os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
# The matrices and images are small, so extra BLAS and OpenCV threads would mostly busy-wait.
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
