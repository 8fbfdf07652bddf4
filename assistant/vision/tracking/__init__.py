"""Association of detections across frames, and their grouping into pieces."""
