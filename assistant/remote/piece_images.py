"""Cards and tiles as SVG, from the geometry that the window draws."""

from functools import cache

from assistant import art

IMAGE_NAMES = frozenset((*art.CARD_NAMES, *art.TILE_NAMES, "back-cards", "back-tiles"))


@cache
def render_piece_svg(image_name: str) -> bytes:
    """`image_name` is one of `IMAGE_NAMES`."""
    piece_type = image_name.removeprefix("back-")
    drawing = art.draw_face(image_name, is_large=True) if piece_type == image_name else art.draw_back(piece_type)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {drawing.width} {drawing.height}" '
        'stroke-linecap="round" stroke-linejoin="round">'
        f'<rect width="100%" height="100%" rx="{drawing.corner_radius * 1.5}" fill="rgb{drawing.background}"/>'
        f"{''.join(map(_format_shape, drawing.shapes))}</svg>"
    ).encode()


def _format_shape(shape: art.Shape) -> str:
    color = f"rgb{shape.color}"
    if isinstance(shape, art.Disc):
        return f'<circle cx="{shape.center[0]:.2f}" cy="{shape.center[1]:.2f}" r="{shape.radius:.2f}" fill="{color}"/>'
    points = " ".join(f"{x:.2f},{y:.2f}" for x, y in shape.points)
    if isinstance(shape, art.Fill):
        return f'<polygon points="{points}" fill="{color}"/>'
    return f'<polyline points="{points}" fill="none" stroke="{color}" stroke-width="{shape.width:.2f}"/>'
