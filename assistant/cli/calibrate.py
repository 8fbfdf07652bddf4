"""`dealer-assistant calibrate`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli.output import JsonOption, print_json, print_line
from assistant.cli.recognition import ModelOption, SetOption, open_recognizer
from assistant.errors import InputError
from assistant.files import write_atomically
from assistant.rules.game import Game

if TYPE_CHECKING:
    from assistant.vision.recognition.types import Array

# A camera needs this long to adjust its exposure and focus.
WARM_UP_SECONDS = 1.5


def run_calibrate(
    source: Annotated[str | None, typer.Argument(help="A picture, a video, a stream's URL or a camera.")] = None,
    game: Annotated[Game, typer.Option(case_sensitive=False, help="Whose pieces lie on the table.")] = Game.KYUTENHAN,
    layout_path: Annotated[
        Path | None, typer.Option("--save", metavar="FILE", help="Save the layout that the markers make.")
    ] = None,
    markers_path: Annotated[
        Path | None, typer.Option("--sheet", metavar="FILE", help="Write the printable markers, as SVG.")
    ] = None,
    time_seconds: Annotated[
        float, typer.Option("--at", min=0, max=86_400, help="The time of the frame to check, in seconds.")
    ] = WARM_UP_SECONDS,
    set_name: SetOption = None,
    model_path: ModelOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check a camera's focus, light, mirroring and piece size, and make a layout from the markers in view."""
    from assistant.vision.calibration.layout import save_layout
    from assistant.vision.calibration.markers import (
        ZONE_MARKERS,
        create_layout_from_markers,
        find_markers,
        generate_marker_sheet,
    )
    from assistant.vision.capture.image_quality import Finding, check_image_quality

    if source is None and (layout_path or not markers_path):
        raise InputError("name a picture, a video or a camera to check, or ask for the markers with --sheet FILE")
    lines, report = [], dict[str, object]()
    if source is not None:
        frame = _read_frame(source, time_seconds)
        findings = check_image_quality(frame, open_recognizer(game, set_name, model_path))
        report["findings"] = [{"code": finding, "advice": finding.advice} for finding in findings]
        lines += [finding.advice for finding in findings] or ["Focus, light and piece size are good."]
        if game is Game.TOPPAN and Finding.MIRRORED not in findings and not find_markers(frame)[0]:
            lines.append("Tiles seldom show whether the picture is mirrored. Lay any marker in view to be sure.")
        if layout_path:
            layout = create_layout_from_markers(frame)
            save_layout(layout, layout_path)
            absent_zones = [
                zone for zone in ZONE_MARKERS if not getattr(layout, zone) and (zone != "dora" or game is Game.TOPPAN)
            ]
            report |= {
                "layout": str(layout_path),
                "seats": len(layout.seats),
                "mirrored": layout.mirrored,
                "absent": absent_zones,
            }
            lines.append(
                f"{layout_path}: saved with {len(layout.seats)} seats" + ", marked as mirrored" * layout.mirrored
            )
            lines += [f"The {zone} marker is not in view, so the layout has no such place." for zone in absent_zones]
    if markers_path:
        write_atomically(markers_path, generate_marker_sheet().encode())
        report["sheet"] = str(markers_path)
        lines.append(f"{markers_path}: open it in a browser, and print it at 100%")
    if as_json:
        print_json(report)
    else:
        for line in lines:
            print_line(line)


def _read_frame(source: str, time_seconds: float) -> Array:
    """Return the frame of `source` at `time_seconds`, or the last frame of a shorter video."""
    from assistant.vision.capture.sources import open_source
    from assistant.vision.image_io import SUFFIXES, load_image

    if "://" not in source and source.lower().endswith(SUFFIXES):
        return load_image(Path(source))
    with closing(open_source(source)) as frame_source:
        first_frame = frame = frame_source.read_frame(0)
        while (
            first_frame
            and frame
            and frame.time - first_frame.time < time_seconds
            and (next_frame := frame_source.read_frame(0.1))
        ):
            frame = next_frame
    if frame is None:
        raise InputError("the video holds no picture")
    return frame.image
