"""Kyūtenhan (九点半): cards, target 9.5."""
