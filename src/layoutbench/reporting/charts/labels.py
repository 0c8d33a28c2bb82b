"""Putting a label beside each point so that none covers another."""

import math

from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from .canvas import CHARACTER, FONT, SOFT

POINT_RADIUS = 5
DISTANCES = (7, 16, 28, 42, 60)
ANGLES = (0, 180, 45, 135, -45, -135, 90, -90)


def label_points(axes: Axes, points: dict[str, tuple[float, float]]) -> None:
    places = {label: axes.transData.transform(point) for label, point in points.items()}
    taken = [Bbox([place, place]).padded(POINT_RADIUS) for place in places.values()]
    for label, (x, y) in places.items():
        half_width, half_height = CHARACTER * len(label) / 2, FONT * 0.55
        options = []
        for distance in DISTANCES:
            for angle in map(math.radians, ANGLES):
                centre_x = x + math.cos(angle) * distance + round(math.cos(angle)) * half_width
                centre_y = y + math.sin(angle) * distance + round(math.sin(angle)) * half_height
                box = Bbox([(centre_x, centre_y)] * 2).padded(half_width, half_height)
                outside = not all(axes.bbox.contains(*corner) for corner in box.corners())
                options.append((box.count_overlaps(taken) + 9 * outside, distance, box))
        _, distance, box = min(options, key=lambda option: option[:2])
        taken.append(box)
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
