"""Labeled images: label files, corrected crops, YOLO export and metrics."""
