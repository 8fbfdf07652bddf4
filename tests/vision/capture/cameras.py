"""A fake camera driver, and an MJPEG server on the loopback address."""

import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np


def create_test_image(width=320, height=180):
    image = np.full((height, width, 3), (60, 110, 30), np.uint8)
    image[:, : width // 4] = 200
    return image


class FakeCapture:
    """Grabs each item of `script`: an image, an exception to raise or an event to block on. Later grabs fail."""

    def __init__(self, script, can_open=True):
        self.script, self.can_open = iter(script), can_open
        self.properties, self.released, self.decoded_count = {}, threading.Event(), 0

    def isOpened(self):
        return self.can_open

    def get(self, setting):
        return self.properties.get(setting, -1)

    def set(self, setting, value):
        self.properties[setting] = value

    def grab(self):
        time.sleep(0.005)
        self.current_item = next(self.script, None)
        if isinstance(self.current_item, Exception):
            raise self.current_item
        if isinstance(self.current_item, threading.Event):
            self.current_item.wait()
        return isinstance(self.current_item, np.ndarray)

    def retrieve(self):
        self.decoded_count += 1
        return True, self.current_item

    def release(self):
        self.released.set()


@contextmanager
def serve_mjpeg(images, *, should_hang=False, status=200, period_seconds=0.03):
    """Serve `images`, and yield a URL that contains a password."""
    stop_requested = threading.Event()

    class StreamHandler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=frame")
            self.end_headers()
            with suppress(OSError):
                for image in images:
                    jpeg = image if isinstance(image, bytes) else cv2.imencode(".jpg", image)[1].tobytes()
                    header = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
                    self.wfile.write(header + jpeg + b"\r\n")
                    if stop_requested.wait(period_seconds):
                        return
            if should_hang:
                stop_requested.wait()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), StreamHandler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"http://ann:hunter2@127.0.0.1:{server.server_port}/video?key=hunter2"
        finally:
            stop_requested.set()
            server.shutdown()
