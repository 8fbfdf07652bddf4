"""Frame sources and image quality checks."""
