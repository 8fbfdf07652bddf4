"""Toppan (とっぱん): mahjong tiles, target 10.5."""
