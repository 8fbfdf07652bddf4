"""Shape primitives and their constructors. x increases to the right, and y downward."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

Point = tuple[float, float]
Color = tuple[int, int, int]  # red, green, blue
CURVE_SEGMENT_COUNT = 8


@dataclass(frozen=True)
class Fill:
    points: tuple[Point, ...]
    color: Color


@dataclass(frozen=True)
class Stroke:
    """An open line with round caps and joins."""

    points: tuple[Point, ...]
    width: float
    color: Color


@dataclass(frozen=True)
class Disc:
    center: Point
    radius: float
    color: Color


Shape = Fill | Stroke | Disc


@dataclass(frozen=True)
class Drawing:
    """A rounded rectangle of the color `background`, with `shapes` painted in order. Lengths are in millimeters."""

    width: float
    height: float
    corner_radius: float
    background: Color
    shapes: tuple[Shape, ...]


def transform_shapes(
    shapes: Iterable[Shape], offset: Point, scale: float | Point = 1, degrees: float = 0
) -> list[Shape]:
    """Scale `shapes` about the origin, rotate them clockwise, and add `offset`. A negative `scale` mirrors."""
    scale_x, scale_y = scale if isinstance(scale, tuple) else (scale, scale)
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    mean_scale = math.sqrt(abs(scale_x * scale_y))

    def transform_point(point: Point) -> Point:
        x, y = point[0] * scale_x, point[1] * scale_y
        return offset[0] + x * cos - y * sin, offset[1] + x * sin + y * cos

    def transform_shape(shape: Shape) -> Shape:
        if isinstance(shape, Disc):
            return Disc(transform_point(shape.center), shape.radius * mean_scale, shape.color)
        points = tuple(map(transform_point, shape.points))
        if isinstance(shape, Fill):
            return Fill(points, shape.color)
        return Stroke(points, shape.width * mean_scale, shape.color)

    return [transform_shape(shape) for shape in shapes]


def get_circle_points(count: int, radius: float, start_degrees: float = -90) -> list[Point]:
    angles = (math.radians(start_degrees + 360 * index / count) for index in range(count))
    return [(radius * math.cos(angle), radius * math.sin(angle)) for angle in angles]


def get_rectangle_outline(x1: float, y1: float, x2: float, y2: float) -> tuple[Point, ...]:
    """Return a closed polyline, which can be filled or stroked."""
    return (x1, y1), (x2, y1), (x2, y2), (x1, y2), (x1, y1)


def fill_path(path: str, color: Color) -> list[Shape]:
    return [Fill(points, color) for points in _flatten_path(path)]


def stroke_path(path: str, width: float, color: Color) -> list[Shape]:
    return [Stroke(points, width, color) for points in _flatten_path(path)]


def draw_brush_strokes(text: str, color: Color, weight: float = 1) -> list[Shape]:
    """Parse `text` as strokes separated by `;`. Each is a spline through comma-separated `x y width` points."""
    shapes: list[Shape] = []
    for stroke in text.split(";"):
        center_line = _interpolate_spline([[float(number) for number in point.split()] for point in stroke.split(",")])
        left, right = [], []
        for index, (x, y, width) in enumerate(center_line):
            before, after = center_line[max(index - 1, 0)], center_line[min(index + 1, len(center_line) - 1)]
            dx, dy = after[0] - before[0], after[1] - before[1]
            normal_scale = weight * width / 2 / math.hypot(dx, dy)
            left.append((x + dy * normal_scale, y - dx * normal_scale))
            right.append((x - dy * normal_scale, y + dx * normal_scale))
        shapes.append(Fill((*left, *reversed(right)), color))
        shapes += [Disc((x, y), weight * width / 2, color) for x, y, width in (center_line[0], center_line[-1])]
    return shapes


def _flatten_path(path: str) -> list[tuple[Point, ...]]:
    """Return one polyline per subpath of `path`, which uses the absolute SVG commands M, L, Q and C."""
    subpaths: list[list[Point]] = []
    for command, text in re.findall(r"([MLQC])([^MLQC]*)", path):
        numbers = [float(number) for number in text.split()]
        points = list(zip(numbers[::2], numbers[1::2], strict=True))
        if command == "M":
            subpaths.append(points)
        elif command == "L":
            subpaths[-1] += points
        else:
            control_points = [subpaths[-1][-1], *points]
            subpaths[-1] += [
                _evaluate_bezier(control_points, step / CURVE_SEGMENT_COUNT)
                for step in range(1, CURVE_SEGMENT_COUNT + 1)
            ]
    return [tuple(subpath) for subpath in subpaths]


def _evaluate_bezier(control_points: list[Point], t: float) -> Point:
    while len(control_points) > 1:
        control_points = [(a[0] + (b[0] - a[0]) * t, a[1] + (b[1] - a[1]) * t) for a, b in pairwise(control_points)]
    return control_points[0]


def _interpolate_spline(knots: Sequence[Sequence[float]]) -> list[Sequence[float]]:
    """Return points on a Catmull-Rom spline through `knots`."""
    padded, steps = [knots[0], *knots, knots[-1]], [step / 5 for step in range(5)]
    spline: list[Sequence[float]] = [
        [
            b + t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a))) / 2
            for a, b, c, d in zip(*padded[index : index + 4], strict=True)
        ]
        for index in range(len(knots) - 1)
        for t in steps
    ]
    return [*spline, knots[-1]]
