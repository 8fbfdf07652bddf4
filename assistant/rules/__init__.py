"""The rules of both games: pure, immutable, and without I/O."""
