"""Regions for snplace, and an independent measure of what it gives.

Usage: placement.py CASE                        writes the case as GeoJSON, in metres
       placement.py REGION POINTS MODEL RADIUS  checks the points, and prints their coverage
"""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Point = tuple[float, float]
Ring = list[Point]

RADIUS = 100.0
CHANCES: dict[str, Callable[[float], float]] = {
    "binary": lambda d: 1.0,
    "exponential": lambda d: math.exp(-d),
    "gradual": lambda d: min(1.0, 2 * (1 - d)),
}
# Each model's integral over a disc of radius 1.
INTEGRALS = {"binary": math.pi, "exponential": 2 * math.pi * (1 - 2 / math.e), "gradual": 7 * math.pi / 12}


@dataclass(frozen=True)
class Case:
    sensors: int
    regions: list[list[Ring]]
    forbidden: list[list[Ring]] = field(default_factory=list)
    in_place: list[Point] = field(default_factory=list)
    whole_discs: bool = False  # all the discs fit without overlap, so the optimum is known

    def optimum(self, model: str) -> float:
        discs = self.sensors + len(self.in_place)
        return discs * INTEGRALS[model] * RADIUS**2 / sum(area(rings[0]) for rings in self.regions)

    def geojson(self) -> str:
        parts: list[tuple[str, str, Any]] = [("region", "Polygon", p) for p in self.regions]
        parts += [("forbidden", "Polygon", p) for p in self.forbidden]
        parts += [("sensor", "Point", p) for p in self.in_place]
        features = [
            {"type": "Feature", "properties": {"role": role}, "geometry": {"type": kind, "coordinates": at}}
            for role, kind, at in parts
        ]
        return json.dumps({"type": "FeatureCollection", "features": features})


def ring(*numbers: float) -> Ring:
    points = list(zip(numbers[::2], numbers[1::2]))
    return points + points[:1]


def box(x: float, y: float, width: float, height: float) -> Ring:
    return ring(x, y, x + width, y, x + width, y + height, x, y + height)


def area(points: Ring) -> float:
    return abs(sum(a[0] * b[1] - a[1] * b[0] for a, b in zip(points, points[1:]))) / 2


CASES = {
    "square": Case(20, [[box(0, 0, 750, 750)]]),
    "bay": Case(
        14,
        [[ring(0, 0, 900, 50, 1000, 500, 700, 420, 520, 760, 120, 640), box(600, 120, 120, 90)]],
        [[ring(-50, 280, 1050, 330, 1050, 400, -50, 350)], [ring(200, 60, 400, 80, 330, 240)]],
        [(420, 560)],
    ),
    "packed": Case(9, [[box(0, 0, 600, 600)]], whole_discs=True),
    "islands": Case(6, [[box(500 * (i % 3), 400 * (i // 3), 200, 200)] for i in range(6)], whole_discs=True),
    "channel": Case(
        5, [[box(0, 0, 1200, 200)]], [[box(160 + 200 * i, -10, 80, 220)] for i in range(5)], [(500, 100)], True
    ),
}


def within(point: Point, polygons: list[list[Ring]]) -> bool:
    """By the winding of each ring about the point."""

    def winds(points: Ring) -> bool:
        angles = [math.atan2(y - point[1], x - point[0]) for x, y in points]
        return abs(sum(math.remainder(b - a, math.tau) for a, b in zip(angles, angles[1:]))) > 1

    return any(winds(rings[0]) and not any(map(winds, rings[1:])) for rings in polygons)


def coordinates(path: str, role: str) -> list[Any]:
    features = json.loads(Path(path).read_text())["features"]
    return [f["geometry"]["coordinates"] for f in features if f["properties"]["role"] == role]


def measure(region_path: str, points_path: str, model: str, radius: float) -> float:
    regions, placed = coordinates(region_path, "region"), coordinates(points_path, "sensor")
    for point in placed:
        assert within(point, regions) and not within(point, coordinates(region_path, "forbidden")), point
    sensors = placed + coordinates(region_path, "sensor")
    xs, ys = zip(*(point for rings in regions for point in rings[0]))
    chances = []
    for i in range(8000):  # a golden-ratio lattice
        at = (min(xs) + (max(xs) - min(xs)) * (i + 0.5) / 8000, min(ys) + (max(ys) - min(ys)) * (i * 0.6180339887 % 1))
        if within(at, regions):
            distances = (math.dist(at, sensor) / radius for sensor in sensors)
            chances.append(1 - math.prod(1 - CHANCES[model](d) for d in distances if d <= 1))
    return sum(chances) / len(chances)


if __name__ == "__main__":
    if len(sys.argv) == 2:
        print(CASES[sys.argv[1]].geojson())
    else:
        print(measure(sys.argv[1], sys.argv[2], sys.argv[3], float(sys.argv[4])))
