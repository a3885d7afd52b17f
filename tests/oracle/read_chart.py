"""Reads an SVG chart on standard input as a person would: marks against the labels of the y axis.

Prints a line for each text, and for each mark of a chart with one panel:

    text WORDS
    line POINTS LEAST GREATEST     (also band)
    bar HEIGHT
    slice PERCENT
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

BASELINE = 4  # how far a label's baseline lies below its tick


def y_scale(root: Element) -> Callable[[float], float]:
    grid = {e.attrib["y1"] for e in root if e.get("class") == "tick"}
    ticks = [
        (float(e.attrib["y"]) - BASELINE, float(e.text or ""))
        for e in root
        if e.get("text-anchor") == "end" and f"{float(e.attrib['y']) - BASELINE:.1f}" in grid
    ]
    (low_y, low), (high_y, high) = ticks[0], ticks[-1]
    return lambda y: low + (high - low) * (y - low_y) / (high_y - low_y)


def points(text: str) -> list[tuple[float, float]]:
    pairs = (word.split(",") for word in text.split() if "," in word)
    return [(float(x), float(y)) for x, y in pairs]


def slice_percent(path: str) -> float:
    (centre_x, centre_y), start, *arcs = points(path)
    angles = [math.atan2(y - centre_y, x - centre_x) for x, y in [start, *arcs[1::2]]]
    return sum((b - a) % math.tau for a, b in zip(angles, angles[1:])) / math.tau * 100


def main() -> None:
    root = ElementTree.parse(sys.stdin.buffer).getroot()
    for element in root:
        kind = element.get("class")
        if element.tag.endswith("}text"):
            print("text", element.text)
        elif kind in ("line", "band"):
            value_at = y_scale(root)
            values = [value_at(y) for _, y in points(element.attrib["points"])]
            print(kind, len(values), round(min(values)), round(max(values)))
        elif kind == "bar" and any(e.get("class") == "key" for e in root):
            value_at = y_scale(root)
            top = float(element.attrib["y"])
            print("bar", round(value_at(top) - value_at(top + float(element.attrib["height"]))))
        elif kind == "slice":
            print("slice", round(slice_percent(element.attrib["d"])))


if __name__ == "__main__":
    main()
