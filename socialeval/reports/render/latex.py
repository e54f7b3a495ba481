"""A section as a LaTeX table. It needs the booktabs and graphicx packages."""

import re
from collections.abc import Sequence

from socialeval.protocols.sections import Section
from socialeval.reports.render.grid import GridCell, grid

LONG_TEXT = 45
# What fits in the article class: lines on a page, and characters in a line of small print and of a text cell.
PAGE_LINES = 42
LINE_CHARACTERS = 70
CELL_CHARACTERS = 32
# LaTeX stops with an error when too many floats are waiting for a page.
WAITING_FLOATS = 10
SPECIAL = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these would be read as options of the line break before it.
    "[": "{[}",
    "*": "{*}",
    "–": "--",
}


def escape(text: str) -> str:
    return "".join(SPECIAL.get(c, c) for c in " ".join(text.split()) if c.isprintable())


def latex_table(section: Section) -> str:
    """A long table is continued over several floats. A longtable can neither shrink nor be set in columns."""
    table = grid(section)
    alignment = [
        "r" if heading.numeric else _text_column([row[index] for row in table.rows])
        for index, heading in enumerate(table.headings)
    ]
    title = escape(section.title if section.title.endswith("?") else f"{section.title}.")
    label = re.sub(r"[^A-Za-z0-9]+", "-", section.key)
    # Room is kept for the caption and the small print.
    prose = sum(map(len, [section.sentence, *section.notes, *table.footnotes.values()]))
    pages = _pages(table.rows, max(PAGE_LINES - prose // LINE_CHARACTERS, PAGE_LINES // 3))
    lines = [r"% Needs \usepackage{booktabs,graphicx}"]
    for number, rows in enumerate(pages):
        caption = [
            rf"\caption{{\textbf{{{title}}} {escape(section.sentence)}}}",
            rf"\label{{tab:{label}}}\smallskip",
        ]
        if number:
            caption = [r"\addtocounter{table}{-1}", rf"\caption[]{{\textbf{{{title}}} Continued.}}\smallskip"]
        marks = {cell.footnote for row in rows for cell in row}
        small_print = [
            *map(escape, section.notes if rows is pages[-1] else ()),
            *(rf"\textsuperscript{{{m}}}{escape(text)}" for m, text in table.footnotes.items() if m in marks),
        ]
        if number and not number % WAITING_FLOATS:
            lines.append(r"\clearpage")
        lines += [
            r"\begin{table}",
            r"\centering\small",
            *caption,
            # Shrinks a table that is too wide for the page, and leaves any other as it is.
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{''.join(alignment) or 'l'}}}",
            r"\toprule",
            " & ".join(escape(heading.title) for heading in table.headings) + r" \\",
            r"\midrule",
            *(" & ".join(map(_cell, row)) + r" \\" for row in rows),
            r"\bottomrule",
            r"\end{tabular}}",
            *([rf"\par\smallskip{{\footnotesize {' '.join(small_print)}\par}}"] if small_print else []),
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _pages(rows: Sequence[Sequence[GridCell]], lines: int) -> list[list[Sequence[GridCell]]]:
    pages: list[list[Sequence[GridCell]]] = [[]]
    used = 0
    for row in rows:
        height = max((_height(cell) for cell in row), default=1)
        if used and used + height > lines:
            pages.append([])
            used = 0
        pages[-1].append(row)
        used += height
    return pages


def _height(cell: GridCell) -> int:
    return 2 if cell.interval else 1 + len(cell.text) // CELL_CHARACTERS


def _text_column(cells: list[GridCell]) -> str:
    return r"p{0.45\linewidth}" if any(len(cell.text) > LONG_TEXT for cell in cells) else "l"


def _cell(cell: GridCell) -> str:
    figure = cell.text.replace("-", "$-$").replace("<", "$<$").replace("–", "--")
    text = figure if cell.numeric else escape(cell.text)
    if cell.standing:
        text = rf"\textbf{{\boldmath {text}}}" if cell.standing == "best" else rf"\underline{{{text}}}"
    if cell.footnote:
        text += rf"\textsuperscript{{{cell.footnote}}}"
    if not cell.interval:
        return text
    # The interval goes under its value, which keeps a table of several figures within the page.
    interval = cell.interval.replace("-", "$-$")
    return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{text}\\{{\scriptsize {interval}}}\end{{tabular}}"
