"""Lays a chart out for a width in pixels, so that its text keeps its size on any screen."""

from typing import Any

from socialeval.protocols.sections import Chart

# Below this, the legend goes under the chart and panels under each other.
NARROW = 600
# Roughly what an axis with its labels, and a legend, take beside the plot.
AXIS, LEGEND = 70, 220


def fitted(chart: Chart, width: int) -> Chart:
    """A grid with too many columns for the width keeps its own size, and the page scrolls it."""
    narrow, config = width < NARROW, dict(chart.get("config", {}))
    if narrow:
        # Anchored at the plot's end, so that long names reach under the axis and not off the picture.
        below = {"orient": "bottom", "columns": 1, "layout": {"bottom": {"anchor": "end"}}}
        config["legend"] = config.get("legend", {}) | below | {"gradientLength": width // 3}
        config["axis"] = config.get("axis", {}) | {"labelLimit": width * 2 // 5}
        config["axisQuantitative"] = {"tickCount": 4}
    laid: dict[str, Any] = {**chart, "config": config}
    if panels := laid.pop("hconcat", None):
        each = width - AXIS if narrow else (width - LEGEND) // len(panels) - AXIS
        return laid | {"vconcat" if narrow else "hconcat": [panel | {"width": each} for panel in panels]}
    own = chart.get("width")
    if own is None or (isinstance(own, dict) and own.get("step", 0) * _columns(chart) > width // 2):
        return laid
    if own == chart.get("height"):
        # A square plot that only grew wider would flatten its diagonal.
        laid["height"] = width - AXIS if narrow else width // 2
    return laid | {"width": width, "autosize": {"type": "fit-x", "contains": "padding"}}


def _columns(chart: Chart) -> int:
    axes = [layer.get("encoding", {}).get("x", {}) for layer in chart.get("layer", [chart])]
    return max(len(axis.get("scale", {}).get("domain", ())) for axis in axes)
