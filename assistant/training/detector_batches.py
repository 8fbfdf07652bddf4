"""Batches for the detector: random views of scenes, with their boxes."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from assistant.simulate.scenes import MIN_VISIBLE_FRACTIONS, SCENE_SIZE_PX, Scene, sample_scene
from assistant.simulate.scenes.artwork import Artwork
from assistant.simulate.scenes.camera import apply_camera_effects
from assistant.simulate.scenes.rng import SceneRandom
from assistant.training.pool import Batch, SamplePool
from assistant.vision.image_io import scale_image
from assistant.vision.recognition.types import Array

VIEW_SIZE_PX = 256


def generate_detector_batches(
    artwork: Artwork, rng: SceneRandom, batch_size: int, model_directory: Path
) -> Iterator[Batch]:
    """Yield images, rows of (image index, kind, box), and for each image a mask of the kinds that are fully labeled."""

    def generate_scenes() -> list[Scene]:
        scene = sample_scene(artwork, rng, photo_probability=0.12, card_probability=0.46)
        return [scene] if scene.is_complete else []

    pool = SamplePool(generate_scenes, capacity=1200, reuse_count=7, rng=rng)
    while True:
        scenes = pool.draw_samples(batch_size)
        images, boxes = zip(*(_crop_view(scene, rng) for scene in scenes), strict=True)
        rows = np.vstack(
            [np.c_[np.full(len(image_boxes), index), image_boxes] for index, image_boxes in enumerate(boxes)]
        )
        # Photos have no boxes for backs.
        class_masks = [(1, 1, 1, all(label.is_heading_known for label in scene.labels), 1) for scene in scenes]
        yield np.stack(images), rows.astype(np.float32), np.array(class_masks, np.float32)


def _crop_view(scene: Scene, rng: SceneRandom) -> tuple[Array, Array]:
    """Return a random square of `scene`, downscaled and rotated by a multiple of 90°, with its boxes. Never mirror."""
    side = round(VIEW_SIZE_PX / rng.log_uniform(VIEW_SIZE_PX / SCENE_SIZE_PX, 0.68))
    x, y = rng.randint(0, SCENE_SIZE_PX - side), rng.randint(0, SCENE_SIZE_PX - side)
    image, labels = scale_image(scene.image[y : y + side, x : x + side], VIEW_SIZE_PX / side), scene.detectable_labels
    boxes = (np.array([label.box for label in labels]).reshape(-1, 4) - (x, y, x, y)) / side
    clipped_boxes = boxes.clip(0, 1)
    inside_fractions = (clipped_boxes[:, 2:] - clipped_boxes[:, :2]).prod(1) / (boxes[:, 2:] - boxes[:, :2]).prod(1)
    selected = inside_fractions * [label.visible_fraction for label in labels] >= [
        MIN_VISIBLE_FRACTIONS[label.kind] for label in labels
    ]
    for _ in range(rng.randrange(4)):
        image = cv2.rotate(image, cv2.ROTATE_90_COUNTERCLOCKWISE)
        clipped_boxes = np.c_[
            clipped_boxes[:, 1], 1 - clipped_boxes[:, 2], clipped_boxes[:, 3], 1 - clipped_boxes[:, 0]
        ]
    return apply_camera_effects(image, rng, 0.75), np.c_[[label.kind for label in labels], clipped_boxes][selected]
