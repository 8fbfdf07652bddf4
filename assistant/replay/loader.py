"""Opening a recorded night for replay. All inputs are validated before the night file is created."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from assistant.errors import InputError, StorageError
from assistant.night.events import Join, Sit, Start
from assistant.night.hand_file import read_hand
from assistant.night.key_file import TimedEvent, read_keys
from assistant.night.night import Night
from assistant.referee.referee import Referee
from assistant.replay.runner import Replay
from assistant.rules.game import Game


@contextmanager
def open_replay(
    game: Game, seat_count: int, keys_path: Path, night_path: Path, answers_directory: Path | None
) -> Iterator[Replay]:
    keys = read_keys(keys_path)
    for _, event in keys:
        if isinstance(event, Start) and event.game is not game:
            raise InputError(
                "{path}: these are keys for {actual}, not {game}", path=keys_path, actual=event.game, game=game
            )
        if isinstance(event, Join | Sit) and (event.seat or 0) > seat_count:
            raise InputError(
                "{path}: {name} takes seat {seat}, but the layout has {seat_count}",
                path=keys_path,
                name=event.name,
                seat=event.seat,
                seat_count=seat_count,
            )
    if not isinstance(keys[0].event, Start):
        keys.insert(0, TimedEvent(0, Start(game=game)))
    if answers_directory and not answers_directory.is_dir():
        raise StorageError("{path}: no such directory", path=answers_directory)
    if night_path.is_file() and night_path.stat().st_size:
        with Night(night_path, is_writable=False) as night:
            if night.can_undo or night.can_redo:
                raise StorageError("{path}: already holds a night; name a new file", path=night_path)
    with Night(night_path, with_backup=True) as night:
        load_true_hand = (
            (lambda number: read_hand(answers_directory / f"{number:04}.toml")) if answers_directory else None
        )
        yield Replay(Referee(night), keys, load_true_hand)
