"""From frames to tracked pieces. Knows no rules and no Qt."""

import logging

logging.getLogger(__name__).addHandler(logging.NullHandler())  # without a log file, nothing goes to the terminal
