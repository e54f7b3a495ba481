"""Vega-Lite charts for reports. They set no text or grid colour: the renderer suits those to the medium."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from socialeval.protocols.sections import Chart
from socialeval.stats import Estimate

# Okabe and Ito's colours, which colour-blind readers can tell apart, without their black and yellow.
COLOURS = ["#0f7fc4", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8c8c8c"]
WIDTH = 560
HEIGHT = 280
# More thin lines than this are drawn faint, so that it shows where they crowd.
FEW_LINES = 12
Range = tuple[float, float]
Spec = dict[str, Any]


class Interval(NamedTuple):
    label: str
    estimate: Estimate
    group: str = ""
    link: str = ""


class Point(NamedTuple):
    x: float
    y: float
    group: str = ""
    # Shown when the pointer rests on it.
    label: str = ""
    link: str = ""
    # The ends of an interval around y.
    low: float | None = None
    high: float | None = None
    # Tells apart several thin lines of one group.
    line: str = ""


class Position(NamedTuple):
    label: str
    x: Estimate
    y: Estimate
    link: str = ""


class Tile(NamedTuple):
    row: str
    column: str
    value: float | None
    link: str = ""


def intervals(
    marks: Sequence[Interval], title: str, *, domain: Range | None = None, reference: float | None = None
) -> Chart | None:
    """A dot and its interval for each label, in the order given. `reference` draws a line, such as at 0."""
    data = [
        {"label": m.label, "group": m.group, "link": m.link, "value": e.value, "low": e.low, "high": e.high}
        | {"tip": _tip(m.label, m.group, f"{e}, n = {e.n}")}
        for m in marks
        if (e := m.estimate).value is not None
    ]
    if not data:
        return None
    groups = _groups(str(row["group"]) for row in data)
    x = _axis("value", title, domain)
    shared = {"y": _names("label", (m.label for m in marks if m.estimate.value is not None))}
    shared |= _by_group("color", groups)
    stacked = len({row["label"] for row in data}) < len(data)
    if stacked:
        # Lines between the labels show which dots belong together.
        shared["y"] |= {"axis": {"grid": True, "tickBand": "extent"}}
        shared["yOffset"] = {"field": "group", "type": "nominal", "sort": groups}
    bars = {"x": {**x, "field": "low"}, "x2": {"field": "high"}}
    layers = [
        *([] if reference is None else [_guides("x", [reference])]),
        _layer({"type": "rule", "strokeWidth": 2, "clip": True, "aria": False}, shared | bars),
        _dots(shared | {"x": x}, groups),
    ]
    step = {"step": 13, "for": "offset"} if stacked else {"step": 26}
    return _chart(data, layers, height=step)


def lines(
    points: Sequence[Point],
    x_title: str,
    y_title: str,
    *,
    y_domain: Range | None = None,
    steps: bool = False,
    events: Sequence[float] = (),
) -> Chart | None:
    """A line for each group, with a band where points have intervals. `events` are marked along x."""
    if not points:
        return None
    groups = _groups(point.group for point in points)
    first, last = min(p.x for p in points), max(p.x for p in points)
    # Vega halves the steps of a short range, whatever the least step is.
    whole = [first + step for step in range(int(last - first) + 1)] if last - first in (1, 2, 3) else None
    ticks = {"values": whole} if whole else {"tickMinStep": 1}
    x = _axis("x", x_title, (first, last)) | {"axis": {**ticks, "format": "~f"}}
    y = _axis("y", y_title, y_domain)
    shared = {"x": x, "detail": {"field": "line"}} | _by_group("color", groups)
    thin = any(point.line for point in points)
    faint = len({point.line for point in points}) > FEW_LINES
    stroke = {"strokeWidth": 1, "opacity": 0.4 if faint else 1} if thin else {"strokeWidth": 2}
    curve = {"interpolate": "step-after" if steps else "linear", "clip": True, "aria": False}
    layers = [
        *([_guides("x", events)] if events else []),
        *_ranges(points, {"type": "area", "opacity": 0.15, **curve}, shared, y),
        _layer({"type": "line", **stroke, **curve}, shared | {"y": y}),
        _dots(shared | {"y": y}, groups, size=14 if thin else 36, opacity=0.6 if faint else 1),
    ]
    return _chart(_points(points), layers)


def scatter(
    points: Sequence[Point], x_title: str, y_title: str, *, diagonal: Range | None = None, named: bool = False
) -> Chart | None:
    """`diagonal` gives both axes that range, with the line of equality. `named` prints the labels."""
    if not points:
        return None
    groups = _groups(point.group for point in points)
    x, y = _axis("x", x_title, diagonal), _axis("y", y_title, diagonal)
    shared = {"x": x} | _by_group("color", groups)
    layers = [
        *_ranges(points, {"type": "rule", "clip": True, "aria": False}, shared, y),
        _dots(shared | {"y": y}, groups, opacity=0.9 if named else 0.6),
    ]
    if named:
        text = {"type": "text", "align": "left", "dx": 8, "limit": 160, "aria": False}
        layers.append(_layer(text, {"x": x, "y": y, "text": {"field": "label"}}))
    if diagonal is None:
        return _chart(_points(points), layers)
    equality = _layer({"type": "line", **_GUIDE}, {"x": x, "y": y})
    equality["data"] = {"values": [{"x": end, "y": end} for end in diagonal]}
    return _chart(_points(points), [equality, *layers], width=360, height=360)


def quadrants(
    marks: Sequence[Position], x_title: str, y_title: str, x_range: Range, y_range: Range
) -> Chart | None:
    """Named dots with an interval on both axes, and a line through the middle of each range."""
    data = [
        {"label": m.label, "link": m.link, "tip": _tip(m.label, str(m.x), str(m.y))}
        | {"x": m.x.value, "left": m.x.low, "right": m.x.high}
        | {"y": m.y.value, "low": m.y.low, "high": m.y.high}
        for m in marks
    ]
    if not data:
        return None
    x, y = _axis("x", x_title, x_range), _axis("y", y_title, y_range)
    shared, rule = {"x": x, "y": y} | _by_group("color", [""]), {"type": "rule", "aria": False}
    text = {"type": "text", "align": "left", "dx": 6, "dy": -9, "limit": 160, "aria": False}
    layers = [
        _layer(rule, shared | {"x": {**x, "field": "left"}, "x2": {"field": "right"}}),
        _layer(rule, shared | {"y": {**y, "field": "low"}, "y2": {"field": "high"}}),
        _dots(shared, [""], opacity=0.9),
        _layer(text, {"x": x, "y": y, "text": {"field": "label"}}),
    ]
    middles = [_guides("x", [sum(x_range) / 2]), _guides("y", [sum(y_range) / 2])]
    for middle, (channel, title) in zip(middles, [("x", x_title), ("y", y_title)], strict=True):
        middle["encoding"][channel]["title"] = title
    return _chart(data, [*middles, *layers], width=420, height=420)


def heat_map(
    tiles: Sequence[Tile], row_title: str, column_title: str, title: str, *, diverging: bool = False
) -> Chart | None:
    """A grid of values, each printed on its tile. A diverging one is centred on zero."""
    known = [(tile, tile.value) for tile in tiles if tile.value is not None]
    if not known:
        return None
    # Rounded here, since the chart's own formatter rounds halves differently from the tables'.
    data = [
        tile._asdict() | {"figure": f"{value:z.2f}", "tip": _tip(tile.row, tile.column, f"{value:z.2f}")}
        for tile, value in known
    ]
    # Only pale colours, so that dark figures can be read on every tile, on light and dark pages alike.
    scale: Spec = {"range": ["#eef5fb", "#5aa9dd"]}
    if diverging:
        reach = max(abs(value) for _, value in known) or 1
        scale = {"domain": [-reach, 0, reach], "range": ["#eda23b", "#f4f4f4", "#5aa9dd"]}
    x = _names("column", (tile.column for tile in tiles), column_title)
    place = {
        "x": x | {"axis": {"labelAngle": -35}},
        "y": _names("row", (tile.row for tile in tiles), row_title),
    }
    colour = {"field": "value", "type": "quantitative", "title": title}
    colour_scale = {"color": colour | {"scale": scale | {"interpolate": "rgb"}}}
    figures = {"text": {"field": "figure"}}
    layers = [
        _layer({"type": "rect"}, place | _LINKED | colour_scale),
        _layer(
            {"type": "text", "color": "#14181d", "aria": False}, place | {"href": _LINKED["href"]} | figures
        ),
    ]
    return _chart(data, layers, width={"step": 56}, height={"step": 30})


_GUIDE = {"color": "#8c8c8c", "strokeDash": [4, 4], "strokeWidth": 1, "aria": False}
_LINKED = {"href": {"field": "link"}, "description": {"field": "tip"}}


def _chart(data: Sequence[Spec], layers: list[Spec], width: Any = WIDTH, height: Any = HEIGHT) -> Chart:
    return {"data": {"values": data}, "layer": layers, "width": width, "height": height}


def _layer(mark: Spec, encoding: Spec) -> Spec:
    return {"mark": mark, "encoding": encoding}


def _dots(encoding: Spec, groups: list[str], size: int = 70, opacity: float = 1) -> Spec:
    mark = {"type": "point", "filled": True, "size": size, "opacity": opacity}
    return _layer(mark, encoding | _LINKED | (_by_group("shape", groups) if len(groups) > 1 else {}))


def _ranges(points: Sequence[Point], mark: Spec, shared: Spec, y: Spec) -> list[Spec]:
    if all(point.low is None for point in points):
        return []
    return [_layer(mark, shared | {"y": {**y, "field": "low"}, "y2": {"field": "high"}})]


def _guides(channel: str, positions: Sequence[float]) -> Spec:
    layer = _layer({"type": "rule", **_GUIDE}, {channel: {"field": "at", "type": "quantitative"}})
    return layer | {"data": {"values": [{"at": position} for position in positions]}}


def _axis(field: str, title: str, domain: Range | None) -> Spec:
    scale = {"zero": False, "padding": 10} | ({"domain": list(domain), "nice": False} if domain else {})
    return {"field": field, "type": "quantitative", "title": title, "scale": scale}


def _names(field: str, names: Iterable[str], title: str | None = None) -> Spec:
    return {"field": field, "type": "nominal", "title": title, "scale": {"domain": _groups(names)}}


def _groups(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))


def _by_group(channel: str, groups: list[str]) -> Spec:
    if groups == [""]:
        return {channel: {"value": COLOURS[0]}}
    scale = {"domain": groups} | ({"range": COLOURS} if channel == "color" else {})
    legend = {"title": None, "symbolOpacity": 1}
    return {channel: {"field": "group", "type": "nominal", "legend": legend, "scale": scale}}


def _points(points: Sequence[Point]) -> list[Spec]:
    return [p._asdict() | {"tip": _tip(p.label, p.group, f"({p.x:.4g}, {p.y:.4g})")} for p in points]


def _tip(*parts: str) -> str:
    return " · ".join(filter(None, parts))
