"""The labels.jsonl file of a photo directory, as datasets/README.md specifies it."""

from pathlib import Path

from pydantic import BaseModel, FiniteFloat, ValidationError

from assistant.errors import MalformedError
from assistant.files import MAX_LOG_BYTES, convert_validation_error, read_text


class PhotoLabels(BaseModel):
    image: str
    cards: list[str] = []
    tiles: list[str] = []
    complete: bool = True
    boxes: list[tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]] | None = None


def read_labels(path: Path) -> list[PhotoLabels]:
    rows = []
    for line_number, line in enumerate(read_text(path, MAX_LOG_BYTES).split("\n"), 1):
        try:
            rows += [PhotoLabels.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            raise MalformedError(
                "{path}, line {line_number}: {cause}",
                path=path,
                line_number=line_number,
                cause=convert_validation_error(error),
            ) from error
    return rows
