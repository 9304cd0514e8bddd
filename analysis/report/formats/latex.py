"""A whole document with booktabs tables. It needs only packages that every TeX distribution has."""

import re
from collections.abc import Iterator

from analysis.report.assembly import Report
from analysis.report.document import Block, Cell, Code, Paragraph, Table
from analysis.report.layout import sections

_SPECIAL = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    # After a row's \\, LaTeX would read these as the start of its options.
    | {letter: f"{{{letter}}}" for letter in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
    }
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\textquotedbl{}"}
    | {
        "α": r"$\alpha$",
        "ε": r"$\varepsilon$",
        "κ": r"$\kappa$",
        "ρ": r"$\rho$",
        "−": "$-$",
        "–": "--",
        "“": "``",
        "”": "''",
        "’": "'",
        "…": r"\dots{}",
    }
)
_PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage[a4paper,margin=2cm]{geometry}
\usepackage{array,booktabs,longtable}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.5em}
\setlength{\tabcolsep}{4pt}
\setlength{\LTcapwidth}{\linewidth}
\sloppy
"""
# Roughly how many characters of small type fit across the page.
_LINE = 108


def write_latex(report: Report) -> bytes:
    parts = [rf"\section*{{Report: {escape(report.title)}}}"]
    for section in sections(report):
        parts.append(rf"\subsection*{{{escape(section.title)}}}")
        parts += [part for block in section.blocks for part in _block(block)]
    body = "\n\n".join(parts)
    return f"{_PREAMBLE}{_stand_ins(body)}\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n".encode()


def escape(text: str) -> str:
    text = "".join(letter for letter in " ".join(text.split()) if letter.isprintable())
    return re.sub(r"([-,])(?=\1)", "\\1\0", text).translate(_SPECIAL).replace("\0", "{}")


def _stand_ins(body: str) -> str:
    """Have pdfLaTeX print the code point of any character that it lacks, where it would otherwise stop."""
    codes = {letter: f"{ord(letter):04X}" for letter in sorted(set(body)) if ord(letter) > 0xFF}
    lines = [
        rf"\ifcsname u8:\detokenize{{{letter}}}\endcsname\else"
        rf"\DeclareUnicodeCharacter{{{code}}}{{\texttt{{U+{code}}}}}\fi"
        for letter, code in codes.items()
    ]
    return "\n".join([r"\ifdefined\DeclareUnicodeCharacter", *lines, r"\fi", ""]) if lines else ""


def _block(block: Block) -> Iterator[str]:
    if isinstance(block, Paragraph):
        text = escape(block.text)
        yield rf"\textbf{{{text}}}" if block.style == "verdict" else text
    elif isinstance(block, Code):
        yield f"{{\\scriptsize\n\\begin{{verbatim}}\n{block.text}\n\\end{{verbatim}}\n}}"
    elif isinstance(block, Table):
        yield _table(block.for_print())


def _columns(table: Table) -> str:
    """Lay out the columns. Those of text wrap when the table would be wider than the page."""
    widths = [
        min(max(len(str(cell)) for cell in (max(header.split(), key=len), *cells)), _LINE) + 2
        for header, *cells in zip(table.headers, *table.rows, strict=True)
    ]
    text = sum(width for width, numeric in zip(widths, table.numeric, strict=True) if not numeric)
    squeeze = max(_LINE - sum(widths) + text, 20) / max(text, 1)
    wrapped = r">{{\raggedright\arraybackslash}}p{{{:.2f}\linewidth}}"
    forms = ["l" if squeeze >= 1 else wrapped.format(width * squeeze / _LINE) for width in widths]
    return "".join("r" if numeric else form for form, numeric in zip(forms, table.numeric, strict=True))


def _table(table: Table) -> str:
    def line(cells: list[Cell] | list[str]) -> str:
        return " & ".join(escape(str(cell)) for cell in cells) + r" \\"

    lines = [
        rf"{{\small\begin{{longtable}}{{{_columns(table)}}}",
        rf"\caption{{{escape(table.caption)}}} \\",
        rf"\toprule {line(table.headers)} \midrule \endfirsthead",
        rf"\toprule {line(table.headers)} \midrule \endhead",
        *map(line, table.rows),
        r"\bottomrule",
        r"\end{longtable}}",
    ]
    notes = [rf"{{\footnotesize {escape(' '.join(table.notes))}\par}}"] if table.notes else []
    return "\n".join(lines + notes)
