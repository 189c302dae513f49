"""Fitting words into inches."""

import re
from functools import cache

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from .. import text
from .fonts import font_families


@cache
def _advance(character: str, bold: bool) -> float:
    """In inches for a font of one point. Between two bars, a space has its width too."""
    font = FontProperties(family=font_families(), size=100, weight="bold" if bold else "normal")
    between, bars = (
        text_to_path.get_text_width_height_descent(each, font, ismath=False)[0]
        for each in (f"|{character}|", "||")
    )
    return (between - bars) / 100 / 72


def width_of(words: str, size: float, bold: bool = False) -> float:
    return size * max(sum(_advance(c, bold) for c in line) for line in words.split("\n"))


def height_of(words: str, size: float) -> float:
    return (1 + words.count("\n")) * 1.25 * size / 72


def pieces_of(words: str) -> list[str]:
    """A line may end after each. A policy breaks between its words, but "2 GPUs" stays whole."""
    return re.split(r"(?<=, )|(?<=\D )(?!\d)|(?<=\+)|(?<=[,=])(?![\d ])", text.one_line(words))


def fitted(words: str, inches: float, size: float, lines: int, bold: bool = False) -> str:
    """Wrapped, and cut short if that takes more than `lines`."""

    def fits(line: str) -> bool:
        return width_of(line.rstrip(), size, bold) <= inches

    done = [""]
    for piece in pieces_of(words):
        for part in [piece] if fits(piece) else piece:
            if not done[-1] or fits(done[-1] + part):
                done[-1] += part
            elif len(done) < lines:
                done[-1:] = [done[-1].rstrip(), part]
            else:
                return "\n".join(done).rstrip()[:-2] + "…"
    return "\n".join(done)
