import subprocess
import sys

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from assistant.errors import InputError
from assistant.vision import image_io
from assistant.vision.image_io import load_image, scale_image

RGB = np.full((32, 48, 3), 255, np.uint8)
RGB[:16, :16] = (200, 0, 0)


@pytest.mark.parametrize(("name", "mode"), [("牌.png", "RGB"), ("a.webp", "RGB"), ("a.jpg", "CMYK"), ("a.bmp", "P")])
def test_formats_load_the_same_pixels(tmp_path, name, mode):
    Image.fromarray(RGB).convert(mode).save(tmp_path / name)
    assert np.abs(load_image(tmp_path / name) - RGB[..., ::-1].astype(int)).mean() < 4


@pytest.mark.parametrize("orientation", [1, 6])
def test_heic_photo_is_read_upright(tmp_path, orientation):
    image = Image.fromarray(np.rot90(RGB, orientation == 6))
    image.getexif()[0x0112] = orientation
    pillow_heif.register_heif_opener()
    image.save(tmp_path / "a.heic", quality=95, exif=image.getexif().tobytes())
    assert np.abs(load_image(tmp_path / "a.heic") - RGB[..., ::-1].astype(int)).mean() < 4


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
@pytest.mark.parametrize(("bytes_per_pixel", "expected"), [(9, "(5000, 6000, 3)"), (3, "not enough memory")])
def test_large_transparent_image_uses_bounded_memory_or_raises_input_error(tmp_path, bytes_per_pixel, expected):
    Image.new("RGBA", (6000, 5000), (9, 9, 9, 99)).save(tmp_path / "a.png", compress_level=1)
    script = f"""
import pathlib, resource, psutil
from assistant.errors import InputError
from assistant.vision.image_io import load_image
resource.setrlimit(resource.RLIMIT_AS, [psutil.Process().memory_info().vms + {bytes_per_pixel} * 6000 * 5000] * 2)
try:
    print(load_image(pathlib.Path("a.png")).shape)
except InputError as error:
    print(error)
"""
    assert expected in subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)


def test_exif_orientation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(RGB)).save(tmp_path / "a.jpg", exif=exif)
    assert np.abs(load_image(tmp_path / "a.jpg") - RGB[..., ::-1].astype(int)).mean() < 4


@pytest.mark.parametrize(
    ("pixels", "level"),
    [
        (np.zeros((4, 4, 4), np.uint8), 255),
        (np.full((4, 4), 90, np.uint8), 90),
        (np.full((4, 4), 90 << 8, np.uint16), 90),
    ],
)
def test_transparent_gray_and_16_bit_images_become_8_bit_bgr(tmp_path, pixels, level):
    Image.fromarray(pixels).save(tmp_path / "a.png")
    assert np.array_equal(load_image(tmp_path / "a.png"), np.full((4, 4, 3), level))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".heic", ".webp", ".bmp"])
@pytest.mark.parametrize("kept_fraction", [0, 0.01, 0.6])
def test_truncated_file_is_rejected_without_stderr_output(tmp_path, capfd, suffix, kept_fraction):
    pillow_heif.register_heif_opener()
    path = (tmp_path / "a").with_suffix(suffix)
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[: int(kept_fraction * path.stat().st_size)])
    with pytest.raises(InputError, match=path.name):
        load_image(path)
    assert capfd.readouterr().err == ""


def test_missing_file_directory_and_oversized_image_are_rejected(tmp_path, monkeypatch):
    Image.fromarray(RGB).save(tmp_path / "a.png")
    monkeypatch.setattr(image_io, "MAX_PIXEL_COUNT", 1000)
    for name, cause in [("absent.png", "No such file"), (".", "not a file"), ("a.png", "megapixels")]:
        with pytest.raises(InputError, match=cause):
            load_image(tmp_path / name)


def test_downscaling_does_not_alias():
    downscaled = scale_image(np.tile(np.array([0, 255], np.uint8), (400, 200)), 0.11)
    assert downscaled.shape == (44, 44)
    assert np.ptp(downscaled) < 3
