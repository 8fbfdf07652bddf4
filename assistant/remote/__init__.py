"""Phones as remote controls: a web server on the local network, and its page. It imports neither Qt nor OpenCV."""
