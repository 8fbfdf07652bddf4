import numpy as np
import pytest

from assistant.simulate.faces import render_back, render_face
from assistant.simulate.scenes.camera import compress_jpeg
from assistant.simulate.scenes.canvas import create_rectangle, paste_face, rotate_points
from assistant.vision.recognition import Classification, Recognizer
from assistant.vision.recognition.crops import compute_up_vector
from assistant.vision.recognition.types import BACK, FACES

PIECE_SIZES_PX = {"cards": (100, 140), "tiles": (36, 48)}


@pytest.fixture(scope="session")
def recognizers():
    return {piece_type: Recognizer(piece_type) for piece_type in FACES}


@pytest.fixture(scope="session")
def render_table():
    """A function that renders rows of pieces at the scale of a 1080p table. It returns the image and their centers."""

    def render_pieces(piece_type, names, angle=0.0, column_count=9, restyle=lambda face: face):
        width, height = PIECE_SIZES_PX[piece_type]
        pitch = round(1.35 * height)
        image = np.full(
            ((len(names) - 1) // column_count * pitch + 2 * pitch, (column_count + 1) * pitch, 3),
            (60, 110, 30),
            np.uint8,
        )
        centers = [(np.array(divmod(index, column_count)[::-1]) + 1) * pitch for index in range(len(names))]
        for name, center in zip(names, centers, strict=True):
            quad = rotate_points(create_rectangle(-width / 2, -height / 2, width / 2, height / 2), angle) + center
            face = render_back(piece_type) if name == BACK else restyle(render_face(name))
            paste_face(image, face, quad.astype(np.float32), 0.4, 0.06)
        return compress_jpeg(image, 80), centers

    return render_pieces


@pytest.fixture
def create_classification():
    """A function that creates a 30 px tall result with the given probabilities. The remainder goes to "none"."""

    def create_result(center, heading=0.0, piece_type="cards", **probabilities):
        names = [*FACES[piece_type], BACK, "none"]
        row = np.array([probabilities.get("_" + name, 1e-6) for name in names])
        row[-1] = max(1e-6, 1 - row.sum())
        half_size = np.abs(rotate_points(create_rectangle(-6.3, -15, 6.3, 15), heading)).max(0)
        box = (*(center - half_size), *(center + half_size))
        return Classification(
            box, names[row.argmax()], row.max(), row.max() > 0.95, row, compute_up_vector(heading), 0.8
        )

    return create_result
