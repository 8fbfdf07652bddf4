"""The Qt front end. It draws the table and sends events, and implements no game rule."""

# Must precede PySide6, whose import hook causes a circular import in a pydantic that is only partly loaded.
import pydantic.fields  # noqa: F401
