"""From observations and keys to entries in the night, or to a question. docs/architecture.md explains the design.

    recorder → evidence → pieces, keys → holdings → showdown → decoder → outcomes → questions

`referee` is the entry point. It routes keys (`routing`), and advances the deal (`opening`) and the hand (`settling`).
"""
