"""Error messages in the active language."""

from pydantic import ValidationError

from assistant.errors import InputError
from assistant.files import convert_validation_error
from assistant.presentation.i18n import format_sentence


def format_error(error: Exception | None) -> str:
    """Return one line for `error`, or an empty string for None. An unexpected exception is shown with its type."""
    if isinstance(error, ValidationError):
        error = convert_validation_error(error)
    if isinstance(error, InputError):
        return format_sentence(error.template, error.values)
    if isinstance(error, OSError):
        return str(error)
    return f"{type(error).__name__}: {error}" if error else ""
