import os
import random
import re
from contextlib import suppress

import pytest

from assistant.errors import InputError, MalformedError, StorageError
from assistant.files import MAX_FILE_BYTES, read_toml, write_atomically
from assistant.night.catalog import load_preset
from assistant.night.hand_file import format_hand_toml, read_hand
from assistant.night.key_file import read_keys
from assistant.rules.record import settle_record
from assistant.vision.calibration.layout import load_layout

READERS = {
    "kyutenhan.toml": lambda path: settle_record(read_hand(path)),
    "toppan.toml": lambda path: settle_record(read_hand(path)),
    "preset.toml": load_preset,
    "layout.toml": load_layout,
    "keys.jsonl": read_keys,
}
FULL_WIDTH_TRANSLATION = {code: code + 0xFEE0 for code in range(0x21, 0x7F)} | {0x20: 0x3000}


def transform_except_names(transform):
    return lambda text: re.sub(r'("[A-Z][a-z]+")|(.)', lambda match: match[1] or transform(match[2]), text)


TEXT_VARIANTS = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", " \n\t\n"),
    "upper case": transform_except_names(str.upper),
    "full width": transform_except_names(lambda text: text.translate(FULL_WIDTH_TRANSLATION)),
    "curly quotes": lambda text: re.sub('"(.*?)"', r"“\1”", text),
}


@pytest.mark.parametrize("variant", TEXT_VARIANTS)
@pytest.mark.parametrize("name", READERS)
def test_encoding_and_case_variants_parse_identically(v1, name, variant):
    path, expected = v1 / name, READERS[name](v1 / name)
    path.write_bytes(TEXT_VARIANTS[variant](path.read_text(encoding="utf-8")).encode())
    assert READERS[name](path) == expected


@pytest.mark.parametrize(
    ("data", "expected_message"),
    [
        (b" \n", "empty"),
        ('name = "葵"'.encode("shift_jis"), "not UTF-8"),
        ("a = 1".encode("utf-16"), "not UTF-8"),
        (b"#" * (MAX_FILE_BYTES + 1), "limit of 1 MB"),
        (b"a = " + b"[" * 9 + b"]" * 9, "nested too deeply"),
        (b"a = " + b"[" * 99_999, "nested too deeply"),
        (b"a" + b'."b,"' * 99_999 + b" = 1", "nested too deeply"),
        (b"a = " + b"9" * 5000, "not valid TOML"),
        (b'bet = 1\n"BET" = 2', "twice"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_or_oversized_toml_is_rejected(tmp_path, data, expected_message):
    (tmp_path / "bad.toml").write_bytes(data)
    with pytest.raises(MalformedError, match=expected_message):
        read_toml(tmp_path / "bad.toml")


@pytest.mark.parametrize("name", READERS)
def test_mutated_file_parses_or_raises_input_error(v1, name):
    path, rng = v1 / name, random.Random(name)
    tokens = re.findall(r'"[^"]*"|[\w.]+|\s+|.', path.read_text(encoding="utf-8"))
    invalid_tokens = [
        "-1",
        "0",
        "1e999",
        "nan",
        "inf",
        "true",
        "null",
        "[]",
        "{}",
        "[[1]]",
        "1979-05-27",
        "9" * 40,
        "\0",
    ]
    invalid_tokens += ['""', '"?"', '"? ? ?"', '"\\ud800"', '"{0}"', '"dealer"', "“", '"""', ""]
    for _ in range(400):
        mutated_tokens = list(tokens)
        for _ in range(rng.randint(1, 2)):
            mutated_tokens[rng.randrange(len(tokens))] = rng.choice(rng.choice([invalid_tokens, tokens]))
        path.write_text("".join(mutated_tokens), encoding="utf-8")
        with suppress(InputError):
            READERS[name](path)


@pytest.mark.parametrize("name", ["kyutenhan.toml", "toppan.toml"])
def test_hand_file_round_trip(v1, name):
    record = read_hand(v1 / name).model_copy(update={"dealer_name": 'Ｏ\'Neil “#1” \\ "a.b.c.d.e.f.g.h.i.j"'})
    (v1 / name).write_text(format_hand_toml(record), encoding="utf-8")
    assert read_hand(v1 / name) == record


def test_failed_write_keeps_old_file_and_removes_temporary_file(tmp_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "layout.toml"
    write_atomically(path, b"old")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(StorageError, match="No space left"):
        write_atomically(path, b"new")
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")


def test_atomic_write_follows_symlink_and_rejects_pipe(tmp_path):
    (tmp_path / "link").symlink_to("file")
    write_atomically(tmp_path / "link", b"new")
    assert (tmp_path / "file").read_bytes() == b"new"
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(StorageError, match="not a file"):
        write_atomically(tmp_path / "pipe", b"new")


def test_notes_titles_and_names_keep_their_case_and_width(tmp_path):
    fields = dict.fromkeys(("note", "title", "new_name", "payer", "payee"), "Ben ＯＫ")
    (path := tmp_path / "hand.toml").write_text("".join(f'{key} = "{text}"\n' for key, text in fields.items()), "utf-8")
    assert read_toml(path) == fields
