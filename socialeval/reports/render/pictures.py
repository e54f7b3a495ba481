"""Charts as SVG and PDF, drawn on the server with no network."""

import json
from collections.abc import Callable
from typing import Any
from xml.etree import ElementTree

from socialeval.protocols.sections import Chart
from socialeval.reports.render.chart_process import ChartProcess, Kind
from socialeval.reports.render.fitting import fitted

SVG = "http://www.w3.org/2000/svg"
XLINK = "{http://www.w3.org/1999/xlink}href"
# The converter resolves relative links against a host of its own. Links get this prefix instead, which is
# removed afterwards.
PLACEHOLDER = "https://link.invalid"
Linker = Callable[[str], str]
CHART_PROCESS = ChartProcess()
# A card on a laptop. The page asks for another width if it needs one.
PAGE_WIDTH = 1040

ElementTree.register_namespace("", SVG)


def for_paper(chart: Chart, kind: Kind) -> bytes:
    """Dark on white, without links."""
    return CHART_PROCESS.draw(json.dumps(_spec(chart, "#1a1a1a", "white", lambda link: "")), kind)


def page_chart(chart: Chart, complete: Linker) -> Chart:
    """In the page's text colour, and with the links that `complete` makes."""
    return _spec(chart, "currentColor", "transparent", complete)


def page_svg(chart: Chart, width: int = PAGE_WIDTH) -> str:
    """Draws a `page_chart`, with tooltips."""
    root = ElementTree.fromstring(CHART_PROCESS.draw(json.dumps(fitted(chart, width)), "svg"))
    if 0.8 < float(root.get("width", 0)) / width < 1.2:
        root.set("class", "fitted")
    for element in list(root.iter()):
        # The pages' content security policy allows no inline style.
        element.attrib.pop("style", None)
        if (address := element.attrib.pop(XLINK, "")).startswith(PLACEHOLDER):
            # The table under a chart has its links too, so the keyboard need not stop at every point.
            element.attrib |= {"href": address.removeprefix(PLACEHOLDER), "tabindex": "-1"}
        if element.get("role") == "graphics-symbol" and element.tag == f"{{{SVG}}}path":
            ElementTree.SubElement(element, f"{{{SVG}}}title").text = element.get("aria-label")
    return ElementTree.tostring(root, encoding="unicode")


def _spec(chart: Chart, ink: str, background: str, complete: Linker) -> Chart:
    text = {"labelColor": ink, "titleColor": ink, "labelFontSize": 12, "titleFontSize": 12, "labelLimit": 260}
    lines = {"gridColor": ink, "gridOpacity": 0.12, "domain": False, "ticks": False, "labelPadding": 6}
    config = {
        "background": background,
        "view": {"stroke": None},
        "axis": text | lines | {"titlePadding": 10, "maxExtent": 280},
        "axisQuantitative": {"tickCount": 8},
        "legend": text,
        "header": text,
        "text": {"color": ink, "fontSize": 12},
        "title": {"color": ink},
    }
    return dict(_prepared({"config": config, **chart}, complete))


def _prepared(part: Any, complete: Linker) -> Any:
    """Complete or drop the links, and take out the characters that XML can't hold."""
    if isinstance(part, str):
        return part if part.isprintable() else "".join(c if c.isprintable() else " " for c in part)
    if isinstance(part, list | tuple):
        return [_prepared(each, complete) for each in part]
    if not isinstance(part, dict):
        return part
    prepared = {key: _prepared(value, complete) for key, value in part.items()}
    if isinstance(link := prepared.get("link"), str):
        prepared["link"] = PLACEHOLDER + path if (path := complete(link)) else ""
    return prepared
