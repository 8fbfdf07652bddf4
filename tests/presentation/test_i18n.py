"""The catalog, language scopes and error messages. After changing a template, run scripts/translations.py."""

import ast
import pickle
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from string import Formatter

import pytest
from pydantic import ValidationError

from assistant.errors import IllegalError, InputError
from assistant.night import events as e
from assistant.night.hand_file import read_hand, validate_hand
from assistant.night.night import Night
from assistant.presentation.controls import Controls
from assistant.presentation.error_messages import format_error
from assistant.presentation.i18n import get_language, load_catalog, use_language
from assistant.presentation.session import Session
from assistant.rules.game import Game
from assistant.rules.house_rules import HouseRules
from assistant.rules.notation import parse_piece
from assistant.vision.capture.sources import open_source
from assistant.vision.image_io import load_image
from scripts.translations import collect_templates, find_calls, find_error_classes, parse_modules
from tests.night.builders import create_night


def get_placeholders(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name is not None}


def test_every_template_has_japanese_with_the_same_placeholders():
    catalog = load_catalog("ja")
    assert catalog.keys() == collect_templates()
    assert [template for template, translation in catalog.items() if not translation] == []
    for template, translation in catalog.items():
        assert get_placeholders(translation) == get_placeholders(template), template


def test_every_error_has_a_literal_template_and_a_value_for_each_placeholder():
    modules = parse_modules()
    error_classes = find_error_classes(modules)
    assert {"IllegalError", "FrozenSourceError"} <= error_classes
    for path, module in modules.items():
        for call in find_calls(module, error_classes):
            [template] = call.args
            assert isinstance(template, ast.Constant), f"{path}:{call.lineno}"
            assert get_placeholders(template.value) == {item.arg for item in call.keywords}, f"{path}:{call.lineno}"


def test_nested_errors_are_translated_and_values_are_not_treated_as_templates():
    cause = IllegalError("{name} must bet first", name="{x}: shuffle first")
    error = IllegalError("the key at {time} s: {cause}", time=1.5, cause=cause)
    assert str(pickle.loads(pickle.dumps(error))) == "the key at 1.5 s: {x}: shuffle first must bet first"
    with use_language("ja"):
        assert format_error(error) == "1.5 秒の入力：先に {x}: shuffle first のベットが必要です"


@pytest.mark.parametrize(
    ("operation", "expected"),
    [
        (lambda path: parse_piece(Game.TOPPAN, "8z"), "8z という牌はありません"),
        (lambda path: parse_piece(Game.KYUTENHAN, "2S 3S"), "'2S 3S' は 1 枚ではありません"),
        (Night, "夜: 対局の記録ではありません"),
        (load_image, "夜: JPEG・PNG・HEIC・WebP・BMP の画像ではありません"),
        (read_hand, "夜: TOML の書式が正しくありません: "),
        (lambda path: open_source(str(path)), "夜: 動画ではないか、途中で切れています"),
        (lambda path: open_source("卓上"), "卓上: そのカメラや動画は見つかりません"),
        (lambda path: validate_hand({"game": "toppan", "x": 1}), "x というキーはありません"),
        (lambda path: e.Join(name="Dealer"), "「dealer」という名前は使えません"),
        (lambda path: e.Join(name="x" * 101), "100 文字以内にしてください"),
        (lambda path: e.Sit(name="Ann", seat=13), "12 以下にしてください"),
        (lambda path: HouseRules(toppan_ante=0), "1 以上にしてください"),
        (lambda path: HouseRules(toppan_ante=None), "整数を入力してください"),
    ],
)
def test_file_parser_and_validation_errors_are_translated(tmp_path, operation, expected):
    (path := tmp_path / "夜").write_text("neither a night, an image nor a video " * 9)
    with pytest.raises((InputError, ValidationError)) as exception_info:
        operation(path)
    with use_language("ja"):
        assert expected in format_error(exception_info.value)
    assert not re.search("[ぁ-ん]", format_error(exception_info.value))


def test_two_threads_render_one_session_in_different_languages():
    session, barrier = Session(create_night(Game.KYUTENHAN)), threading.Barrier(2)
    session.enter(e.Ante(name="Ann", points=1))

    def render_texts(language):
        with use_language(language):
            barrier.wait(20)
            texts = Controls(session).prompt.headline, session.notice
            barrier.wait(20)
        return *texts, get_language()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(render_texts, ["en", "ja"])) == [
            ("Antes, please. Ann deals", "The dealer does not ante", "en"),
            ("アンティをどうぞ。親は Ann", "親はアンティを出しません", "en"),
        ]


def test_translation_loads_neither_qt_nor_opencv():
    code = """
import sys
from assistant.presentation import controls, i18n, seats
i18n.set_default_language("ja")
assert i18n.tr("Hand {number}", number=1) == "\\u7b2c 1 \\u5c40"
assert not {"PySide6", "cv2"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code], check=True)
