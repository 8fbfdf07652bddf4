"""Loading, saving and resizing of images. Paths may contain any Unicode characters."""

import itertools
import warnings
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from assistant.errors import MalformedError, StorageError
from assistant.files import write_atomically

Array = NDArray[Any]
MAX_FILE_BYTES = 200 << 20
MAX_PIXEL_COUNT = 120_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "BMP")  # no TIFF: its decoder prints errors to stderr
SUFFIXES = (".jpg", ".jpeg", ".png", ".heic", ".heif", ".webp", ".bmp")
_STRIP_ROW_COUNT = 256


def load_image(path: Path) -> Array:
    """Return the image as 8-bit BGR, with its EXIF orientation applied and transparency composited on white."""
    # Pillow gives the size before decoding, and raises on errors that OpenCV only prints.
    size_error = MalformedError(
        "{path}: larger than the limit of {limit} megapixels", path=path, limit=MAX_PIXEL_COUNT // 10**6
    )
    try:
        if path.exists() and not path.is_file():
            raise StorageError("{path}: not a file", path=path)
        size = path.stat().st_size
        if not size:
            raise MalformedError("{path}: the file is empty", path=path)
        if size > MAX_FILE_BYTES:
            raise MalformedError("{path}: larger than the limit of {limit} MB", path=path, limit=MAX_FILE_BYTES >> 20)
        with warnings.catch_warnings(action="ignore"), _open_image(path) as pil_image:
            if pil_image.width * pil_image.height > MAX_PIXEL_COUNT:
                raise size_error
            ImageOps.exif_transpose(pil_image, in_place=True)
            return _convert_to_bgr(pil_image)
    except Image.DecompressionBombError as error:
        raise size_error from error
    except UnidentifiedImageError as error:
        raise MalformedError("{path}: not a JPEG, PNG, HEIC, WebP or BMP image", path=path) from error
    except MemoryError as error:
        raise StorageError("{path}: not enough memory for this image", path=path) from error
    except (OSError, SyntaxError, ValueError, TypeError, EOFError, RuntimeError) as error:
        if isinstance(error, OSError) and error.strerror:
            raise StorageError("{location}: {cause}", location=path, cause=error.strerror) from error
        raise MalformedError("{path}: the image is damaged or truncated", path=path) from error


def _open_image(path: Path) -> Image.Image:
    try:
        return Image.open(path, formats=FORMATS)
    except UnidentifiedImageError:
        from pillow_heif import register_heif_opener  # imported on demand: it loads 16 MB of codecs

        register_heif_opener()
        return Image.open(path, formats=["HEIF"])


def _convert_to_bgr(pil_image: Image.Image) -> Array:
    """Convert in strips: each step on the whole image would allocate another full-size copy."""
    image = np.empty((pil_image.height, pil_image.width, 3), np.uint8)
    for top in range(0, pil_image.height, _STRIP_ROW_COUNT):
        bottom = min(top + _STRIP_ROW_COUNT, pil_image.height)
        strip = _flatten_alpha(pil_image.crop((0, top, pil_image.width, bottom)))
        image[top:bottom] = np.frombuffer(strip.tobytes("raw", "BGR"), np.uint8).reshape(bottom - top, -1, 3)
    return image


def _flatten_alpha(pil_image: Image.Image) -> Image.Image:
    if pil_image.mode.startswith("I"):  # 16-bit gray, which `convert` would clip
        pil_image = Image.fromarray((np.asarray(pil_image) >> 8).astype(np.uint8))
    if not pil_image.has_transparency_data:
        return pil_image if pil_image.mode == "RGB" else pil_image.convert("RGB")
    pil_image, background = pil_image.convert("RGBA"), Image.new("RGB", pil_image.size, "white")
    background.paste(pil_image, mask=pil_image)
    return background


def save_image(path: Path, image: Array) -> None:
    """Write `image` in the format that the suffix of `path` selects."""
    write_atomically(path, cv2.imencode(path.suffix, image)[1].tobytes())


def save_without_overwriting(path: Path, image: Array) -> None:
    """Save to `path`, or to a numbered variant if it exists. An existing file could be the user's photo."""
    path.parent.mkdir(parents=True, exist_ok=True)
    candidates = itertools.chain([path], (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2)))
    save_image(next(candidate for candidate in candidates if not candidate.exists()), image)


def list_images(directory: Path) -> list[Path]:
    return sorted(path for path in directory.iterdir() if path.suffix.lower() in SUFFIXES)


def scale_image(image: Array, scale: float) -> Array:
    """Resize by `scale` without aliasing. Repeated halving is much faster than area averaging at other ratios."""
    height, width = image.shape[:2]
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    while image.shape[1] >= 1.9 * size[0] and min(image.shape[:2]) > 1:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return image if image.shape[1::-1] == size else cv2.resize(image, size)


def limit_image_size(image: Array, max_side_px: int) -> Array:
    """Downscale `image`, if necessary, so that neither side exceeds `max_side_px`."""
    return scale_image(image, min(1, max_side_px / max(image.shape[:2])))
