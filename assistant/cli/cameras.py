"""`dealer-assistant cameras`."""

from assistant.cli.output import JsonOption, print_json, print_line


def run_cameras(as_json: JsonOption = False) -> None:
    """List the cameras by number and name."""
    from assistant.vision.capture.sources import get_source_names, list_cameras

    attached_cameras = list_cameras()
    for camera, source_name in zip(attached_cameras, get_source_names(attached_cameras), strict=True):
        if as_json:
            print_json({"number": camera.number, "name": camera.name, "source": source_name})
        else:
            print_line(f"{camera.number}  {source_name}")
    if not attached_cameras and not as_json:
        print_line("No camera is attached.")
