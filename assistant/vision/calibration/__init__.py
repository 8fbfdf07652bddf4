"""Table markers, seat layouts and zone lookup."""
