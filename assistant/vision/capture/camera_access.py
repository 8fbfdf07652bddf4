"""Platform-specific camera access: a device identifier that survives replugging, and the macOS permission prompt."""

import sys
import threading
from contextlib import suppress
from pathlib import Path

PERMISSION_TIMEOUT_SECONDS = 60
V4L2_CLASS_DIRECTORY = Path("/sys/class/video4linux")


def get_device_identifier(device_path: str) -> str:
    """Return a string that stays the same while a camera stays on one port, whatever its number.

    On Windows and macOS `device_path` is such a string. Linux assigns /dev/videoN in order of attachment.
    """
    if not device_path.startswith("/dev/video"):
        return device_path
    node_directory = V4L2_CLASS_DIRECTORY / Path(device_path).name
    interface_directory = (node_directory / "device").resolve()
    parts = [str(interface_directory)]
    for attribute_path in (node_directory / "index", interface_directory.parent / "serial"):
        with suppress(OSError):
            parts.append(attribute_path.read_text(errors="replace").strip())
    return " ".join(parts)


def wait_for_camera_permission() -> None:
    """On macOS, show the permission prompt if it is due, and block the calling thread until it is answered.

    OpenCV would show the prompt and fail at once, without waiting for the answer.
    """
    if sys.platform == "darwin":
        from AVFoundation import AVAuthorizationStatusNotDetermined, AVCaptureDevice, AVMediaTypeVideo
        from PyObjCTools.AppHelper import callAfter

        if AVCaptureDevice.authorizationStatusForMediaType_(AVMediaTypeVideo) != AVAuthorizationStatusNotDetermined:
            return
        answered = threading.Event()

        def request_access() -> None:
            AVCaptureDevice.requestAccessForMediaType_completionHandler_(AVMediaTypeVideo, lambda _: answered.set())

        if threading.current_thread() is threading.main_thread():
            request_access()
        else:
            callAfter(request_access)  # on the main thread, whose run loop Qt runs
        answered.wait(PERMISSION_TIMEOUT_SECONDS)
