"""Reading and validating user-edited files, and writing files atomically."""

import io
import json
import os
import re
import tomllib
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from assistant.errors import FieldError, InputError, MalformedError, StorageError

MAX_FILE_BYTES = 1 << 20
MAX_LOG_BYTES = 64 << 20
MAX_NESTING_DEPTH = 8
# Values under these keys are kept verbatim. All others are case- and width-insensitive.
FREE_TEXT_KEYS = frozenset({"name", "dealer_name", "new_name", "payer", "payee", "other", "rolls", "note", "title"})
_TOKEN_PATTERN = re.compile(
    r"""(?P<verbatim>"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?|#.*)|[＂“”](?P<wide_string>[^＂“”"\n]*+)[＂“”"]?|[^"'#＂“”]+"""
)
# Parsing time is quadratic in the length of a dotted key, so long ones are rejected first.
_DEEP_KEY_PATTERN = re.compile(rf"\.(?:[^.,=\n]*+\.){{{MAX_NESTING_DEPTH}}}")


def read_text(path: Path, max_bytes: int = MAX_FILE_BYTES) -> str:
    try:
        _check_regular_file(path)
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
        if len(data) > max_bytes:
            raise MalformedError("{path}: larger than the limit of {limit} MB", path=path, limit=max_bytes >> 20)
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except OSError as error:
        raise StorageError("{location}: {cause}", location=path, cause=error.strerror) from error
    except UnicodeDecodeError as error:
        raise MalformedError("{path}: not UTF-8 text; save it as UTF-8", path=path) from error


def read_toml(path: Path) -> dict[str, Any]:
    """Parse a TOML file. Keys and values, except those under `FREE_TEXT_KEYS`, are NFKC-normalized and lowercased."""
    text = read_text(path)
    if not text.strip():
        raise MalformedError("{path}: the file is empty", path=path)
    text = _normalize_syntax(text)
    try:
        if _DEEP_KEY_PATTERN.search(_TOKEN_PATTERN.sub(lambda match: "" if match["verbatim"] else match[0], text)):
            raise RecursionError
        table: dict[str, Any] = _normalize_values(tomllib.loads(text))
    except (ValueError, RecursionError) as error:
        raise MalformedError(
            "{path}: not valid TOML: {cause}", path=path, cause=_convert_parser_error(error)
        ) from error
    return table


def read_model[Model: BaseModel](path: Path, model: type[Model]) -> Model:
    return validate_data(TypeAdapter(model), read_toml(path), str(path))


def read_json_lines(path: Path) -> Iterator[tuple[str, Any]]:
    """Yield each line's location, for error messages, and its value, normalized as in `read_toml`."""
    for line_number, line in enumerate(read_text(path, MAX_LOG_BYTES).split("\n"), 1):
        if line.strip():
            try:
                yield f"{path}, line {line_number}", _normalize_values(json.loads(_normalize_syntax(line)))
            except (ValueError, RecursionError) as error:
                raise MalformedError(
                    "{path}, line {line_number}: not valid JSON: {cause}",
                    path=path,
                    line_number=line_number,
                    cause=_convert_parser_error(error),
                ) from error


def validate_data[Value](adapter: TypeAdapter[Value], data: object, location: str) -> Value:
    try:
        return adapter.validate_python(data)
    except ValidationError as error:
        raise MalformedError("{location}: {cause}", location=location, cause=convert_validation_error(error)) from error


def convert_validation_error(error: ValidationError) -> InputError:
    """Return the most relevant of the failures in `error`."""
    # A misspelled key is reported as both unknown and missing; the unknown key is the cause.
    detail = min(error.errors(), key=lambda item: (item["loc"] != ("version",), item["type"] != "extra_forbidden"))
    key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in detail["loc"])[:80]
    if detail["type"] == "extra_forbidden":
        return MalformedError("unknown key {key}", key=key)
    if key == "version" and isinstance(detail["input"], int) and detail["input"] > 1:
        return MalformedError("saved by a newer version of dealer-assistant; upgrade to open it")
    if detail["type"] == "missing":
        return MalformedError("{key} is missing", key=key)
    if detail["type"] in ("union_tag_not_found", "union_tag_invalid"):
        context = detail["ctx"]
        key = context["discriminator"].strip("'")
        if (tag := context.get("tag")) is None:
            return MalformedError("{key} is missing", key=key)
        return MalformedError(
            "unknown {key} {value}; expected {expected}",
            key=key,
            value=repr(tag[:40]),
            expected=context["expected_tags"],
        )
    cause = _convert_field_error(detail)
    return MalformedError("{location}: {cause}", location=key, cause=cause) if key else cause


def _convert_field_error(detail: ErrorDetails) -> InputError:
    """Failures that a form can cause get a template. The others keep pydantic's English message."""
    match detail["type"], detail.get("ctx", {}):
        case "value_error", {"error": InputError() as cause}:
            return cause
        case "int_type", _:
            return MalformedError("Input should be a valid integer")
        case "greater_than_equal", {"ge": minimum}:
            return MalformedError("Input should be greater than or equal to {minimum}", minimum=minimum)
        case "less_than_equal", {"le": maximum}:
            return MalformedError("Input should be less than or equal to {maximum}", maximum=maximum)
        case "string_too_long", {"max_length": maximum}:
            return MalformedError("String should have at most {maximum} characters", maximum=maximum)
    return MalformedError("{cause}", cause=detail["msg"].removeprefix("Value error, ")[:200])


def write_atomically(path: Path, data: bytes) -> None:
    """Replace `path` with `data`. A crash leaves either the old file or the new one."""
    temporary_path = Path(f"{os.path.realpath(path)}.part")
    try:
        _check_regular_file(path)
        _check_not_night(path)
        with temporary_path.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(temporary_path.with_suffix(""))
    except OSError as error:
        with suppress(OSError):
            temporary_path.unlink()
        raise StorageError("{location}: {cause}", location=path, cause=error.strerror) from error


def create_file_stem(name: str) -> str:
    """Return a file stem that is valid on every system. A checksum keeps similar values of `name` distinct."""
    readable_part = re.sub(r"\W+", "-", name).strip("-")[:40]
    return f"{readable_part}-{zlib.crc32(name.encode(errors='replace')):08x}".lstrip("-")


def create_missing_file_error(path: Path) -> StorageError:
    """Return the error for a `path` that is absent, or is not a regular file."""
    if path.exists():
        return StorageError("{path}: not a file", path=path)
    return StorageError("{path}: no such file", path=path)


def _check_regular_file(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise create_missing_file_error(path)


def _check_not_night(path: Path) -> None:
    """Raise StorageError if `path` is an SQLite file, or is named like a night or like one of its sidecar files."""
    if not path.exists():
        return
    # Test the name and the lock first: closing a file that this process has open in SQLite would release its locks.
    resolved_path = path.resolve()
    is_night = bool(re.search(r"\.db(-wal|-shm|-journal)?$", resolved_path.name, re.IGNORECASE))
    if not (is_night := is_night or Path(f"{resolved_path}-lock").exists()):
        with path.open("rb") as file:
            is_night = file.read(16) == b"SQLite format 3\0"
    if is_night:
        raise StorageError("{path}: already holds a night; name a new file", path=path)


def _convert_parser_error(error: Exception) -> InputError:
    if isinstance(error, RecursionError):
        return MalformedError("nested too deeply")
    return error if isinstance(error, InputError) else MalformedError("{cause}", cause=str(error)[:200])


def _normalize_syntax(text: str) -> str:
    """Convert full-width syntax and curly quotes to lowercase ASCII, except inside strings and comments."""

    def normalize_token(match: re.Match[str]) -> str:
        if match["wide_string"] is not None:
            return '"' + match["wide_string"] + '"'
        return match["verbatim"] or unicodedata.normalize("NFKC", match[0]).lower()

    return _TOKEN_PATTERN.sub(normalize_token, text)


def _normalize_values(value: Any, depth: int = 0) -> Any:
    if depth > MAX_NESTING_DEPTH:
        raise RecursionError
    if isinstance(value, str):
        return unicodedata.normalize("NFKC", value).strip().lower()
    if isinstance(value, list):
        return [_normalize_values(item, depth + 1) for item in value]
    if isinstance(value, dict):
        table = {_normalize_values(key): item for key, item in value.items()}
        if len(table) < len(value):
            raise FieldError("a key appears twice")
        return {
            key: item if key in FREE_TEXT_KEYS else _normalize_values(item, depth + 1) for key, item in table.items()
        }
    return value
