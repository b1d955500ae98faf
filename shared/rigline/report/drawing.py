"""Draws charts as SVG and PDF, both with text that stays editable."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rigline.processes import worker_pool
from rigline.report.theme import FONT, THEME

if TYPE_CHECKING:
    import altair as alt

# vl-convert aborts the whole process on a character that XML forbids. These are their spellings in JSON.
_NOT_IN_XML = re.compile(r"(\\\\)|\\u00[01][0-9a-fA-F]|\\[bf]|\\ufff[ef]|[\ufffe\uffff]")

# Vega keeps labels in plain JavaScript objects, where a label such as "constructor" collides with a built-in
# key. Such a label gets a trailing space.
_BUILT_IN_KEYS = re.compile(
    r'"(constructor|to(?:Locale)?String|valueOf|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|__\w+__)"'
)
_SIZE = re.compile(r'width="([\d.]+)" height="([\d.]+)"')

_PAINTER: ContextVar[Executor | None] = ContextVar("painter", default=None)


@dataclass(frozen=True)
class Drawing:
    """One chart in both of the formats that a report saves."""

    svg: str
    pdf: bytes


def specification(chart: "alt.TopLevelMixin") -> str:
    """A chart as Vega-Lite's JSON, with its data inline. Undefined numbers become null."""
    from rigline.report.specs import Spec

    return Spec.of(chart).to_json()


def draw(spec: str, paper_width: float | None = None) -> Drawing:
    """Draw a chart from its `specification`, without using the network.

    Given `paper_width`, in millimetres, both files are scaled to be that wide when printed.
    """
    import vl_convert

    svg = _svg(spec)
    if paper_width is None:
        return Drawing(svg, vl_convert.svg_to_pdf(svg))

    def resized(width: float, unit: str) -> str:
        return _SIZE.sub(
            lambda was: f'width="{width:g}{unit}" height="{width * float(was[2]) / float(was[1]):g}{unit}"',
            svg,
            1,
        )

    # The converter takes a length with no unit as points.
    return Drawing(resized(paper_width, "mm"), vl_convert.svg_to_pdf(resized(paper_width * 72 / 25.4, "")))


def draw_all(specs: Sequence[str], paper_width: float | None = None) -> Iterator[Drawing]:
    """Draw several charts in order. Within `background_painter` the work starts at once."""
    painter = _PAINTER.get()
    widths = [paper_width] * len(specs)
    return painter.map(draw, specs, widths) if painter else map(draw, specs, widths)


def drawn_width(spec: str) -> float:
    """A chart's whole width in pixels, with its axes and legends."""
    return float(_SIZE.findall(_svg(spec)[:1000])[0][0])


def has_font(name: str) -> bool:
    """Whether PDFs can be set in this font. Arial and Helvetica always can, by a font of the same widths."""
    import vl_convert

    def sample(family: str) -> bytes:
        text = f'<text y="20" font-family="{family}">Rigline</text>'
        return vl_convert.svg_to_pdf(
            f'<svg xmlns="http://www.w3.org/2000/svg" width="99" height="30">{text}</svg>'
        )

    return name in ("Arial", "Helvetica", "Liberation Sans") or sample(f"{name}, {FONT}") != sample(FONT)


def _svg(spec: str) -> str:
    import vl_convert

    legal = _NOT_IN_XML.sub(lambda found: found[1] or "\ufffd", _BUILT_IN_KEYS.sub(r'"\1 "', spec))
    return vl_convert.vegalite_to_svg(legal, config=THEME, allowed_base_urls=[])


@contextmanager
def background_painter() -> Iterator[None]:
    """Within this block, charts are drawn by a second process, whose slow start overlaps the analysis.

    A thread would not help, because the engine holds Python's global interpreter lock.
    """
    painter = worker_pool(1)
    token = _PAINTER.set(painter)
    try:
        painter.submit(_load_engine)  # Starts the process now, while this one loads its libraries.
        yield
    finally:
        _PAINTER.reset(token)
        painter.shutdown(cancel_futures=True)


def _load_engine() -> None:
    import vl_convert

    vl_convert.get_themes()  # The cheapest call that starts its JavaScript engine.
