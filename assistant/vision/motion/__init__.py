"""Change detection, occlusion and camera motion."""
