"""`dealer-assistant watch`."""

import time
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli.output import GameOption, JsonOption, print_error, print_json, print_line, print_settlement
from assistant.cli.recognition import ModelOption, SetOption, open_recognizer
from assistant.errors import InputError

if TYPE_CHECKING:
    from assistant.replay.runner import RefereedHand
    from assistant.vision.capture.sources import Frame, Source


def run_watch(
    source: Annotated[str, typer.Argument(help="A video file, a stream's URL, or a camera's number or name.")],
    game: GameOption,
    layout_path: Annotated[
        Path | None, typer.Option("--layout", help="Where the seats are. Without it, all is one zone.")
    ] = None,
    keys_path: Annotated[Path | None, typer.Option("--keys", help="What the dealer typed; referee the night.")] = None,
    night_path: Annotated[Path | None, typer.Option("--night", help="A new file for the refereed night.")] = None,
    answers_directory: Annotated[
        Path | None, typer.Option("--answers", help="A folder of true hands, to answer questions from.")
    ] = None,
    set_name: SetOption = None,
    model_path: ModelOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run the live pipeline without a window."""
    start_time = time.perf_counter()
    if (keys_path or night_path or answers_directory) and not (keys_path and night_path and layout_path):
        raise InputError("refereeing needs --layout, --keys and --night together")
    from assistant.vision.calibration.empty_table import load_empty_table
    from assistant.vision.calibration.layout import load_layout
    from assistant.vision.capture.sources import open_source
    from assistant.vision.log_file import open_log_file
    from assistant.vision.pipeline import Pipeline

    layout = load_layout(layout_path) if layout_path else None
    open_log_file()
    with ExitStack() as stack:
        frame_source = stack.enter_context(closing(open_source(source)))
        pipeline = Pipeline(
            open_recognizer(game, set_name, model_path),
            layout,
            is_refereed=bool(keys_path),
            empty_frame=load_empty_table(layout),
        )
        replay = None
        if keys_path and night_path and layout:
            from assistant.replay.loader import open_replay

            replay = stack.enter_context(open_replay(game, len(layout.seats), keys_path, night_path, answers_directory))
        seen_faces: tuple[str, ...] = ()
        video_seconds, is_interrupted = 0.0, False
        try:
            for frame in stack.enter_context(closing(_read_frames(frame_source))):
                observation = pipeline.process_frame(frame)
                if replay:
                    _print_hands(replay.step(observation), as_json)
                elif not as_json and (new_faces := observation.seen[len(seen_faces) :]):
                    print_line(f"{frame.time:8.1f} s  {' '.join(new_faces)}")
                seen_faces, video_seconds = observation.seen, frame.time
            if replay:
                _print_hands(replay.finish(), as_json)
        except KeyboardInterrupt:
            is_interrupted = True
        if replay:
            seen_faces = replay.seen_faces
    elapsed_seconds = round(time.perf_counter() - start_time, 3)
    if as_json:
        print_json(
            {
                "seen": seen_faces,
                "frames": frame_source.frame_count,
                "seconds": elapsed_seconds,
                "video_seconds": round(video_seconds, 3),
            }
        )
    else:
        print_line(
            f"Seen in {frame_source.frame_count:,} frames, {elapsed_seconds:.1f} s: {' '.join(seen_faces) or 'nothing'}"
        )
    if is_interrupted:
        raise typer.Exit(130)


def _read_frames(frame_source: Source) -> Generator[Frame]:
    """Yield frames timed from the first. If a live source fails after that, print the error and stop."""
    from assistant.vision.capture.sources import SourceError, iter_frames
    from assistant.vision.pipeline import FRAME_INTERVAL_SECONDS

    first_time = None
    try:
        for frame in iter_frames(frame_source, FRAME_INTERVAL_SECONDS):
            first_time = frame.time if first_time is None else first_time
            yield frame._replace(time=frame.time - first_time)
    except SourceError as error:
        if first_time is None:
            raise
        print_error(str(error))


def _print_hands(results: Iterable[RefereedHand], as_json: bool) -> None:
    for result in results:
        hand, questions = result.hand, result.questions
        if not hand.record:
            print_error(f"hand {hand.number} is void: {questions[-1] if questions else 'the bank is not known'}")
        elif as_json:
            print_json(hand.settlement.to_json() | {"hand": hand.number, "questions": len(questions)})
        else:
            print_line(f"Hand {hand.number}, dealt by {hand.dealer}, {len(questions)} questions")
            print_settlement(hand.settlement)
