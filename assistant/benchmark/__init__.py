"""Measurements of refereeing accuracy on simulated nights, and of speed."""
