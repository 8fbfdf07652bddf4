"""Detection and classification of cards and tiles in an image."""

from assistant.vision.recognition.corners import is_same_card
from assistant.vision.recognition.recognizer import Recognizer
from assistant.vision.recognition.still_image import recognize_pieces
from assistant.vision.recognition.types import BACK, Box, Classification, Detection, PieceType

__all__ = ["BACK", "Box", "Classification", "Detection", "PieceType", "Recognizer", "is_same_card", "recognize_pieces"]
