"""Putting a label beside each point so that none covers another."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from .canvas import CHARACTER, FONT, SOFT

Point = tuple[float, float]
POINT_RADIUS = 5
DISTANCES = (7, 16, 28, 42, 60)
ANGLES = (0, 180, 45, 135, -45, -135, 90, -90)
# What a place costs, where covering one spot of a line costs 1.
LABEL_COST, OUTSIDE_COST = 9, 99
SPOTS_ON_A_LINE = 14


def label_points(axes: Axes, points: dict[str, Point], lines: list[tuple[Point, Point]]) -> None:
    """Labels keep off the `lines` too."""
    places = {label: axes.transData.transform(point) for label, point in points.items()}
    taken = [Bbox([place, place]).padded(POINT_RADIUS) for place in places.values()]
    for start, end in map(axes.transData.transform, lines):
        spots = np.linspace(start, end, SPOTS_ON_A_LINE)
        taken += [Bbox([spot, spot]).padded(1) for spot in spots]
    extents = np.array([box.extents for box in taken])
    for label, (x, y) in places.items():
        half_width, half_height = CHARACTER * len(label) / 2, FONT * 0.55
        options = []
        for distance in DISTANCES:
            for angle in map(math.radians, ANGLES):
                centre_x = x + math.cos(angle) * distance + round(math.cos(angle)) * half_width
                centre_y = y + math.sin(angle) * distance + round(math.sin(angle)) * half_height
                box = Bbox([(centre_x, centre_y)] * 2).padded(half_width, half_height)
                inside = all(axes.bbox.contains(*corner) for corner in box.corners())
                cost = _overlaps(box, extents) + (0 if inside else OUTSIDE_COST)
                options.append((cost, distance, box))
        _, distance, box = min(options, key=lambda option: option[:2])
        # With a gap, so that two labels make no word.
        extents = np.vstack([extents, *[box.padded(CHARACTER, 0).extents] * LABEL_COST])
        leader = {"arrowstyle": "-", "color": SOFT, "linewidth": 0.6, "shrinkA": 0, "shrinkB": 4}
        axes.annotate(
            label,
            points[label],
            ((box.x0 + box.x1) / 2 - x, (box.y0 + box.y1) / 2 - y),
            textcoords="offset pixels",
            ha="center",
            va="center",
            arrowprops=leader if distance > DISTANCES[0] else None,
        )


def _overlaps(box: Bbox, extents: np.ndarray) -> int:
    return int(((extents[:, :2] < box.max) & (extents[:, 2:] > box.min)).all(axis=1).sum())
