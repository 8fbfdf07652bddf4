"""Recorded key input, replayed against the referee, and the oracle that answers its questions."""
