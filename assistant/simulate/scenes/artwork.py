"""The source images of scenes: the project's own drawings, and optional external artwork."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from assistant.art.cards import INDEX_BOX
from assistant.dataset.labels import read_labels
from assistant.errors import MalformedError, StorageError
from assistant.files import read_text
from assistant.simulate.faces import CARD_SIZE_PX, TILE_SIZE_PX, render_back, render_face
from assistant.vision.image_io import limit_image_size, list_images, load_image
from assistant.vision.recognition.types import CARDS, RANKS, TILES, Array, Box

Glyphs = dict[str, Array]  # tightly cropped ink masks, by character
TileSet = dict[str, list[Array]]
SUIT_SYMBOLS = {"S": "♠", "H": "♥", "D": "♦", "C": "♣"}
# Toppan uses Japanese tiles, so directories whose names contain these keywords are sampled more often.
JAPANESE_SET_KEYWORDS = ("fluffystuff", "tempai", "pantheon", "holtzman", "lietxia", "riichi", "jp")


@dataclass(frozen=True)
class Deck:
    faces: dict[str, Array]
    corner_count: int
    index_box: Box
    ten_index_box: Box

    def get_index_box(self, name: str) -> Box:
        return self.ten_index_box if name.startswith("10") else self.index_box


@dataclass(frozen=True)
class Photo:
    """A real photo of tiles. Unless `is_complete`, it may contain tiles that have no box."""

    image: Array
    names: list[str]
    boxes: Array
    is_complete: bool


@dataclass
class Artwork:
    """Index 0 of `decks`, `card_backs` and `drawn_tiles` is the built-in artwork."""

    decks: list[Deck]
    card_backs: list[Array]
    drawn_tiles: list[TileSet]
    photographed_tiles: list[TileSet] = field(default_factory=list)
    backgrounds: list[Array] = field(default_factory=list)
    photos: list[list[Photo]] = field(default_factory=list)
    card_letters: list[Glyphs] = field(default_factory=list)
    letters: list[Glyphs] = field(default_factory=list)
    pips: list[Glyphs] = field(default_factory=list)
    kanji: list[Glyphs] = field(default_factory=list)
    other_glyphs: list[Glyphs] = field(default_factory=list)  # Japanese characters that are on none of the game's tiles
    flowers: list[Array] = field(default_factory=list)


def create_builtin_artwork() -> Artwork:
    left, top, right, bottom = (edge * CARD_SIZE_PX[0] / 63 for edge in INDEX_BOX)
    index = (left, top, right, bottom)
    deck = Deck({name: render_face(name) for name in CARDS}, 2, index, index)
    return Artwork([deck], [render_back("cards")], [{name: [render_face(name)] for name in TILES}])


def load_artwork(data_directory: Path) -> Artwork:
    """Return the built-in artwork plus that in `data_directory`, whose structure datasets/README.md specifies."""
    if not (data_directory / "art").is_dir() and not (data_directory / "train").is_dir():
        raise StorageError("{path}: contains neither an art nor a train directory", path=data_directory)
    artwork = create_builtin_artwork()
    for description_path in sorted(data_directory.glob("art/cards/*/deck.json")):
        artwork.decks.append(_load_deck(description_path))
        backs = (path for path in list_images(description_path.parent) if path.stem.startswith("back"))
        artwork.card_backs += [_load_resized(path, CARD_SIZE_PX) for path in backs]
    artwork.card_letters = [glyphs for deck in artwork.decks if (glyphs := _extract_index_glyphs(deck))]
    for directory in sorted(data_directory.glob("art/tiles/*/")):
        tile_set = {path.stem: [_load_resized(path, TILE_SIZE_PX)] for path in list_images(directory)}
        artwork.drawn_tiles += [tile_set] * _get_sampling_weight(directory)
    for directory in sorted(data_directory.glob("art/tile-photos/*/")):
        faces = {
            face.name: [_load_resized(path, TILE_SIZE_PX) for path in list_images(face)]
            for face in directory.glob("*/")
        }
        artwork.photographed_tiles += [faces] * (2 if _get_sampling_weight(directory) > 1 and len(faces) > 20 else 1)
    for directory in data_directory.glob("art/backgrounds/"):
        artwork.backgrounds = [limit_image_size(load_image(path), 640) for path in list_images(directory)]
    for labels_path in sorted(data_directory.glob("train/*/labels.jsonl")):
        if photos := _load_photos(labels_path):
            artwork.photos.append(photos)
            faces = _crop_faces(photos)
            artwork.flowers += faces.get("flower", [])
            artwork.photographed_tiles += [faces] * 3
    return artwork


def _get_sampling_weight(directory: Path) -> int:
    return 3 if any(keyword in directory.name for keyword in JAPANESE_SET_KEYWORDS) else 1


def _load_resized(path: Path, size: tuple[int, int]) -> Array:
    return cv2.resize(load_image(path), size, interpolation=cv2.INTER_AREA)


def _load_deck(description_path: Path) -> Deck:
    paths = {path.stem: path for path in list_images(description_path.parent)}
    try:
        description = json.loads(read_text(description_path))
        index_box, ten_index_box = (
            tuple(np.multiply(description[key], CARD_SIZE_PX * 2)) for key in ("index_box", "index_box_10")
        )
        return Deck(
            {name: _load_resized(paths[name], CARD_SIZE_PX) for name in CARDS},
            description["corners"],
            index_box,
            ten_index_box,
        )
    except (KeyError, TypeError, ValueError) as error:
        raise MalformedError(
            "{path}: missing or invalid deck entry {cause}", path=description_path, cause=error
        ) from error


def _extract_index_glyphs(deck: Deck) -> Glyphs | None:
    """Return masks of the rank and suit glyphs of `deck`, or None if they cannot be segmented."""
    glyphs = {}
    for name in [rank + "S" for rank in RANKS] + ["3H", "3D", "3C"]:
        x1, y1, x2, y2 = (round(edge) for edge in deck.get_index_box(name))
        corner = deck.faces[name][max(0, y1 - 3) : y2 + 4, max(0, x1 - 3) : x2 + 4].min(axis=2)
        corner = cv2.resize(corner, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        ink = np.interp(corner, np.percentile(corner, (8, 70)) + np.array([15, -15]), (255, 0)).astype(np.uint8)
        _, components, stats, _ = cv2.connectedComponentsWithStats((ink > 110).astype(np.uint8))
        edge = {0, *components[0], *components[-1], *components[:, 0], *components[:, -1]}
        glyph_components = [
            component for component in np.argsort(stats[:, 1]) if component not in edge and stats[component, 4] > 60
        ]
        if len(glyph_components) < 2:
            continue
        for symbol, selected in ((name[:-1], glyph_components[:-1]), (SUIT_SYMBOLS[name[-1]], glyph_components[-1:])):
            mask = ink * cv2.dilate(np.isin(components, selected).astype(np.uint8), np.ones((3, 3), np.uint8))
            x, y, width, height = cv2.boundingRect(mask)
            glyphs[symbol] = mask[y : y + height, x : x + width]
    return glyphs if len(glyphs) == len(RANKS) + len(SUIT_SYMBOLS) else None


def _load_photos(labels_path: Path) -> list[Photo]:
    photos = []
    for row in read_labels(labels_path):
        if row.tiles and row.boxes:
            if len(row.tiles) != len(row.boxes):
                raise MalformedError(
                    "{path}: {image} has {tile_count} tiles and {box_count} boxes",
                    path=labels_path,
                    image=row.image,
                    tile_count=len(row.tiles),
                    box_count=len(row.boxes),
                )
            full_size = load_image(labels_path.parent / row.image)
            image = limit_image_size(full_size, 800)
            photos.append(Photo(image, row.tiles, np.array(row.boxes) * len(image) / len(full_size), row.complete))
    return photos


def _crop_faces(photos: list[Photo]) -> TileSet:
    """Return the axis-aligned tiles in `photos`, as faces for synthetic scenes."""
    faces: TileSet = defaultdict(list)
    for photo in photos:
        for name, (x1, y1, x2, y2) in zip(photo.names, photo.boxes.clip(0).round().astype(int), strict=True):
            face = photo.image[y1:y2, x1:x2]
            if face.size and 1.2 < face.shape[0] / face.shape[1] < 1.55 and len(faces[name]) < 80:
                faces[name].append(cv2.resize(face, TILE_SIZE_PX))
    return dict(faces)
