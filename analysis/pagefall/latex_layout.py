"""Fits a table to a width: it wraps words, and if that is not enough, divides the columns.

LaTeX cannot scale a table without a package, and scaled type would not match the paper's.
"""

from collections.abc import Sequence
from typing import NamedTuple

from . import text
from .tables import Cell, Table, numeric_columns

GAP = 8  # Between columns, in points, as all widths here.
LEAST_WRAPPED = 64  # Narrower columns of words are hard to read.
BOLD, SMALL = 1.17, 0.85  # The widths of those types, over that of the plain one.
# Upper bounds for Computer Modern at 8 points, which is wider than the fonts of most journals.
WIDTHS = (
    dict.fromkeys(" .,:;'!|ijl[]", 2.9)
    | dict.fromkeys("()frstI-", 3.4)
    | dict.fromkeys("0123456789aceogvxyzk/", 4.5)
    | dict.fromkeys("bdhnpqu", 4.8)
    | dict.fromkeys("MW", 8.8)
)
OTHER_WIDTH = 7.1


class Entry(NamedTuple):
    cell: Cell
    lines: list[str]
    aside: list[str]

    @property
    def height(self) -> float:
        """In lines of the plain type."""
        return len(self.lines) + 0.7 * len(self.aside)


class Part(NamedTuple):
    """Some of a table's columns. Its first row holds the headings."""

    numeric: list[bool]
    rows: list[list[Entry]]


class _Column:
    def __init__(self, heading: str, cells: Sequence[Cell], numeric: bool, most: float) -> None:
        self.numeric = numeric
        self.cells = [Cell(heading), *cells]
        body = max(map(_cell_width, cells), default=0)
        word = max(map(_width, _plain(heading).split()), default=0)
        self.wanted = max(body, _width(_plain(heading)))
        # Figures are never wrapped, and a sentence gets more space than a name.
        if numeric:
            wrapped = max((_cell_width(cell, narrow=True) for cell in cells), default=0)
        else:
            wrapped = min(body, max(LEAST_WRAPPED, body / 4))
        self.least = min(max(wrapped, min(word, LEAST_WRAPPED)), most)


def parts_of(table: Table, points: float) -> list[Part]:
    """Each part starts with the columns that tell the rows apart."""
    most = points / 2 - GAP
    columns = [
        _Column(heading, [row[n] for row in table.rows], numeric, most)
        for n, (heading, numeric) in enumerate(
            zip(table.headings, numeric_columns(table), strict=True)
        )
    ]
    if _needs(columns) <= points:
        return [_part(columns, points)]
    labels = _labels(columns, points / 2)
    others = columns[len(labels) :]
    if not labels:
        labels = [_Column("row", [Cell(str(n + 1)) for n in range(len(table.rows))], True, most)]
    groups = [list(labels)]
    for column in others:
        if _needs([*groups[-1], column]) > points:
            groups.append(list(labels))
        groups[-1].append(column)
    return [_part(group, points) for group in groups]


def _needs(columns: Sequence[_Column]) -> float:
    return sum(column.least + GAP for column in columns)


def _labels(columns: list[_Column], points: float) -> list[_Column]:
    """The fewest leading columns in which no two rows are alike, if they fit; else none."""
    for count in range(1, len(columns)):
        rows = list(zip(*([c.text for c in each.cells] for each in columns[:count]), strict=True))
        if len(set(rows)) == len(rows):
            return columns[:count] if _needs(columns[:count]) <= points else []
    return []


def _part(columns: list[_Column], points: float) -> Part:
    spare = points - _needs(columns)
    widths = {}
    for column in sorted(columns, key=lambda each: each.wanted - each.least):
        added = min(column.wanted - column.least, spare)
        widths[column] = column.least + added
        spare -= added
    entries = [[_entry(cell, widths[column]) for cell in column.cells] for column in columns]
    return Part([each.numeric for each in columns], list(map(list, zip(*entries, strict=True))))


def _entry(cell: Cell, points: float) -> Entry:
    points += 0.01  # Against rounding.
    aside = _aside_lines(cell, narrow=_width(cell.aside) * SMALL > points)
    points /= BOLD if cell.best else 1
    lines, rest = [], _plain(cell.text)
    while _width(rest) > points:
        fits = next(n for n in range(1, len(rest)) if _width(rest[: n + 1]) > points)
        end = max(rest.rfind(" ", 0, fits + 1), *(rest.rfind(c, 0, fits) + 1 for c in ",+/-_"))
        lines.append(rest[: end or fits].rstrip())
        rest = rest[end or fits :].lstrip()
    return Entry(cell, [*lines, rest], aside)


def _aside_lines(cell: Cell, narrow: bool) -> list[str]:
    return (cell.aside.replace(" to ", " to\n") if narrow else cell.aside).splitlines()


def _plain(words: str) -> str:
    return text.one_line(words).strip()


def _cell_width(cell: Cell, narrow: bool = False) -> float:
    aside = max(map(_width, _aside_lines(cell, narrow)), default=0)
    return max(_width(_plain(cell.text)) * (BOLD if cell.best else 1), aside * SMALL)


def _width(words: str) -> float:
    return sum(map(_character_width, words))


def _character_width(character: str) -> float:
    if character.isascii() or character in "×µ–“”ß\ufffd":
        return WIDTHS.get(character, OTHER_WIDTH)
    return _width("(U+DDDD)")  # It may be written as its number.
