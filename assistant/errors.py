"""Exceptions for invalid user input. Each has a one-line message that can be translated."""


class InputError(Exception):
    """Invalid input. The operation that raised it changed nothing.

    `template` is a literal English format string, and the key to its translation. `values` fills its placeholders;
    a value may be another `InputError`. `str()` returns the English message.
    """

    def __init__(self, template: str, /, **values: object) -> None:
        super().__init__(template)
        self.template = template
        self.values = values

    def __str__(self) -> str:
        return self.template.format(**self.values) if self.values else self.template


class MalformedError(InputError):
    """Text or a file that cannot be parsed."""


class FieldError(InputError, ValueError):
    """An invalid value, raised inside a pydantic validator or a parser, which expect a `ValueError`."""


class AmbiguousError(InputError):
    """Input with several interpretations that give different results."""


class IllegalError(InputError):
    """A move or event that the rules forbid."""


class StorageError(InputError):
    """A file that cannot be opened or written."""


class DamagedNightError(StorageError):
    """A night file that fails verification. `recover` may still read hands from it."""
