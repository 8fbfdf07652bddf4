"""Glyph masks of ranks, pips and kanji from font files, for procedural decks and tile sets."""

import re
from pathlib import Path

import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

from assistant.simulate.scenes.artwork import Artwork, Glyphs

LETTERS, PIPS, KANJI = "A234567890JQK1OERSTNMVDB", "♠♥♦♣", "一二三四五伍六七八九萬東南西北發中"
# The eight flower tile kanji, then common characters.
OTHER_CHARACTERS = (
    "春夏秋冬梅蘭菊竹日人年大十国会長時行見月後前生間上今金学高円子外下来気小山話女午百先名川千水半男電校語土木"
    "のにはをアイストルン"
)
# Matches the file names of typefaces that do not resemble card indices.
EXCLUDED_FONT_PATTERN = re.compile(
    r"italic|oblique|light|thin|math|chorus|z003|d050|standardsym|cmun|_[ik]|[rbz]i\.", re.I
)


def add_fonts(artwork: Artwork, directory: Path) -> None:
    fonts_by_characters = {
        LETTERS: artwork.letters,
        PIPS: artwork.pips,
        KANJI: artwork.kanji,
        OTHER_CHARACTERS: artwork.other_glyphs,
    }
    for path in sorted(directory.rglob("*.[ot]t[fc]")):
        if path.is_file() and not EXCLUDED_FONT_PATTERN.search(path.name):
            character_map = TTFont(path, fontNumber=0, lazy=True).getBestCmap() or {}
            for characters, fonts in fonts_by_characters.items():
                if all(ord(character) in character_map for character in characters) and (
                    glyphs := _render_glyphs(path, characters)
                ):
                    fonts.append(glyphs)


def _render_glyphs(path: Path, characters: str) -> Glyphs | None:
    font, glyphs = ImageFont.truetype(path, 80), {}
    for character in characters:
        image = Image.new("L", (200, 200))
        ImageDraw.Draw(image).text((40, 30), character, 255, font)
        if not image.getbbox():
            return None
        glyphs[character] = np.array(image.crop(image.getbbox()))
    return glyphs
