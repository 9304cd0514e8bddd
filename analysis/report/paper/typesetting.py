"""Fit users' text into a narrow column of someone else's LaTeX document, with no package."""

import re

from analysis.drawing import code_point
from analysis.report.formats.latex import escape

# Upper bounds on characters' widths in small Computer Modern, in em. Times is narrower.
_WIDTHS = (
    dict.fromkeys('abcdeghknopqsuvxyz0123456789_$/\\*{}~^–?"', 0.6)
    | dict.fromkeys(" fijlrtI.,:;'!()[]-|", 0.45)
    | dict.fromkeys("MW…", 1.2)
    | {"−": 0.9}
)
_OTHER_LATIN, _ONE_OF_A_CODE_POINT = 0.95, 0.56
_LAST_LATIN = 0x17F


def width(text: str) -> float:
    """Return how wide the text is at most, in em."""
    return sum(map(_letter_width, text))


def _letter_width(letter: str) -> float:
    if letter in _WIDTHS or ord(letter) <= _LAST_LATIN:
        return _WIDTHS.get(letter, _OTHER_LATIN)
    return _ONE_OF_A_CODE_POINT * len(code_point(letter))


def breakable(text: str, room: float) -> str:
    """Escape the text, and let a line break inside any word that is wider than `room` em."""
    return " ".join(r"\allowbreak{}".join(map(escape, _pieces(word, room))) for word in text.split())


def _pieces(word: str, room: float) -> list[str]:
    if width(word) <= room:
        return [word]
    if "…" in word:  # it was cut to fill its lines
        return [*word]
    pieces = []
    for part in filter(None, re.split(r"(?<=[-_/:])", word)):
        pieces += [part] if width(part) <= room else [*part]
    return pieces


def self_contained(body: str) -> str:
    """Put LaTeX in a group in which pdfLaTeX can print all its characters, if need be as their code points."""
    if body.isascii() and r"\textquotedbl" not in body:
        return f"\\begingroup\n{body}\n\\endgroup\n"
    lines = [
        r"% For pdfLaTeX only: a character that it lacks is printed as its code point.",
        r"\ifdefined\Umathchar\else",
        r"\fontencoding{T1}\selectfont",
    ]
    for letter in sorted(letter for letter in set(body) if ord(letter) > 0xFF):
        command = rf"\csname u8:\detokenize{{{letter}}}\endcsname"
        lines.append(
            rf"\expandafter\ifx{command}\relax\expandafter\def{command}{{\texttt{{{code_point(letter)}}}}}\fi"
        )
    return "\n".join([r"\begingroup", *lines, r"\fi", body, r"\endgroup", ""])
