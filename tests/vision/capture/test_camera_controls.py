import cv2
import numpy as np
import pytest

from assistant.vision.capture.camera_controls import CameraControls

MODES = (cv2.CAP_PROP_AUTOFOCUS, cv2.CAP_PROP_AUTO_WB, cv2.CAP_PROP_AUTO_EXPOSURE)
AUTOMATIC, MANUAL = [1, 1, 3], [0, 0, 1]


class FakeDriver:
    """A V4L2 camera. With `has_stale_focus`, manual focus uses another value than the one that it reports."""

    def __init__(self, *, has_stale_focus=False, has_pieces=True):
        self.properties = dict(zip(MODES, AUTOMATIC, strict=True))
        self.has_stale_focus, self.has_pieces, self.brightness, self.time = has_stale_focus, has_pieces, 90, 0
        self.history = []

    def get(self, property_id):
        return self.properties.get(property_id, 50)

    def set(self, property_id, value):
        self.properties[property_id] = value
        return True

    def run_controls(self, controls, seconds):
        for _ in range(2 * seconds):
            self.time += 0.5
            image = np.full((180, 320, 3), self.brightness, np.uint8)
            if self.has_pieces:
                image[60:120, 100:140] = 255
            is_blurred = self.has_stale_focus and not self.properties[cv2.CAP_PROP_AUTOFOCUS]
            controls.update(cv2.GaussianBlur(image, (0, 0), 4 if is_blurred else 0.3), self.time)
            self.history.append([self.properties[mode] for mode in MODES])
        return self.history[-1]


@pytest.mark.parametrize(
    ("options", "expected"), [({}, MANUAL), ({"has_stale_focus": True}, [1, 0, 1]), ({"has_pieces": False}, AUTOMATIC)]
)
def test_only_locks_that_keep_a_sharp_image_remain(options, expected):
    driver = FakeDriver(**options)
    controls = CameraControls(driver, cv2.CAP_V4L2)
    assert driver.run_controls(controls, 30) == expected
    controls.restore_automatic()
    assert [driver.properties[mode] for mode in MODES] == AUTOMATIC


def test_lasting_change_of_light_converges_and_locks_again():
    driver = FakeDriver()
    controls = CameraControls(driver, cv2.CAP_V4L2)
    driver.run_controls(controls, 20)
    driver.brightness, driver.history = 30, []
    assert driver.run_controls(controls, 30) == MANUAL
    assert AUTOMATIC in driver.history


def test_control_that_the_user_set_to_manual_is_left_alone():
    driver = FakeDriver()
    driver.properties[cv2.CAP_PROP_AUTOFOCUS] = 0
    controls = CameraControls(driver, cv2.CAP_V4L2)
    driver.run_controls(controls, 20)
    controls.restore_automatic()
    assert [driver.properties[mode] for mode in MODES] == [0, 1, 3]
