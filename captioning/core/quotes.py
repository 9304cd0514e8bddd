"""Find the spans of a caption that a judge quoted. Offsets count Unicode code points."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from annotation.files.marks import Span

_PLAIN_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014", "''\"\"---")
Place = tuple[int, int]


def place_quotes(
    caption: str, quotes: Sequence[Any], labels: Sequence[str]
) -> tuple[tuple[Span, ...], tuple[str, ...]]:
    """Return the spans in the caption's order, and why each other quote gave none. Spans may overlap."""
    spans, left_out = list[Span](), list[str]()
    folded = _FoldedCaption(caption)
    for quote in quotes:
        if not isinstance(quote, dict) or not isinstance(text := quote.get("text"), str):
            left_out.append("a span has no text")
        elif not (label := _label(quote.get("label"), labels)):
            left_out.append(f"“{text}” has the unknown label “{quote.get('label')}”")
        elif not (places := folded.find(text)):
            left_out.append(f"“{text}” is not in the caption")
        else:
            options = [Span(*place, label) for place in places]
            spans.append(_choose(options, quote.get("occurrence"), spans))
    return tuple(sorted(set(spans))), tuple(left_out)


def _label(given: object, labels: Sequence[str]) -> str:
    """Find the label that is meant, whatever its case and whatever parts its words. Return "" if none is."""
    if given in labels:
        return str(given)
    bare = {re.sub(r"[_-]", "", _fold(label)): label for label in labels}
    return bare.get(re.sub(r"[_-]", "", _fold(given)), "") if isinstance(given, str) else ""


def _choose(options: list[Span], occurrence: object, earlier: list[Span]) -> Span:
    """Take the occurrence that was named. Failing that, take the next unmarked one after the last span."""
    if type(occurrence) is int and 1 <= occurrence <= len(options):
        return options[occurrence - 1]
    marked = {(span.start, span.end) for span in earlier}
    last_start = earlier[-1].start if earlier else 0
    return min(options, key=lambda span: ((span.start, span.end) in marked, span.start < last_start))


def _fold(text: str) -> str:
    """Remove what a model changes as it copies: case, white space, the form of accents and of quotation marks."""
    return "".join(unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN_PUNCTUATION).split())


class _FoldedCaption:
    def __init__(self, caption: str) -> None:
        self.caption = caption
        pieces = [*map(_fold, caption)]
        self.text = "".join(pieces)
        #: For each character of `text`, its offset in the caption.
        self.offsets = [at for at, piece in enumerate(pieces) for _ in piece]

    def find(self, quote: str) -> list[Place]:
        """List the places of a quote. Whole words go before the start of a word, and exact copies before others."""
        for text in (quote.strip(), quote.strip(" \"'.,;:!?\u201c\u201d\u2026")):
            places = [(start, end) for start, end in self._matches(text) if not self._is_in_word(start)]
            whole = [(start, end) for start, end in places if not self._is_in_word(end)]
            exact = [(start, end) for start, end in whole if self.caption[start:end] == text]
            if places:
                return exact or whole or places
        return []

    def _matches(self, quote: str) -> list[Place]:
        if not (folded := _fold(quote)):
            return []
        matches = re.finditer(re.escape(folded), self.text)
        return [(self.offsets[each.start()], self.offsets[each.end() - 1] + 1) for each in matches]

    def _is_in_word(self, offset: int) -> bool:
        """Say whether an offset parts two digits or cased letters. Scripts without case may not space their words."""
        around = self.caption[max(offset - 1, 0) : offset + 1]
        return len(around) == 2 and all(each.isdigit() or each.lower() != each.upper() for each in around)
