"""The replies of a local judge. The model makes each choice greedily, and the text between its choices is forced."""

import json
import re
from collections.abc import Generator, Mapping, Sequence
from typing import Any, TypeVar

import torch

from captioning.core.quotes import Place
from captioning.core.verdicts import TOP, Refused

FREE_TOKENS = 24
MOST_QUOTES = 12
LONGEST_QUOTE = 12
SPANS_OPENING = '{"spans":'
_SENTENCE_END = re.compile(r"(?<=[.!?])|\n")
_STRING_END = re.compile(r'["\n]')

T = TypeVar("T")
#: Yields the tokens of a reply one by one, and returns what they say.
Steps = Generator[int, None, T]
#: The places of each text in a caption, by the number of the occurrence.
Quotes = dict[str, dict[int, Place]]


class Reply:
    """Whoever runs the steps sets `logits`, the model's for the next token, before each one."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self.logits = torch.empty(0)

    def yes_or_no(self) -> Steps[tuple[float, str]]:
        """Return the chance of yes against no, from 0 to 100, and the likelier answer with its reason."""
        yes, no = self._first_tokens("Yes"), self._first_tokens("No")
        log_odds = self.logits[[*yes - no]].logsumexp(0) - self.logits[[*no - yes]].logsumexp(0)
        if log_odds.isnan():
            raise Refused("the model's output is not a number")
        opening = "Yes, because" if log_odds > 0 else "No, because"
        yield from self._tokens(opening)
        reason = yield from self._write(_SENTENCE_END)
        # Rounding to whole numbers would tie two bad captions.
        return round(TOP * log_odds.cpu().double().sigmoid().item(), 6), f"{opening} {reason}"

    def spans(self, caption: str, labels: Sequence[str]) -> Steps[dict[str, Any]]:
        """Continue SPANS_OPENING with runs of the caption's words, of which no two overlap."""
        quotes, spans = _quotes(caption), list[dict[str, Any]]()
        goes_on = yield from self._choose({' [{"text": "': True, ' [], "missing": "': False})
        while goes_on and quotes and len(spans) < MOST_QUOTES:
            text = yield from self._choose({f'{_escaped(each)}", "occurrence":': each for each in quotes})
            occurrence = yield from self._choose({f' {n}, "label": "': n for n in quotes[text]})
            label = yield from self._choose({f'{_escaped(each)}"': each for each in labels})
            spans.append({"text": text, "occurrence": occurrence, "label": label})
            quotes = _clear_of(quotes, *quotes[text][occurrence])
            goes_on = yield from self._choose({'}, {"text": "': True, '}], "missing": "': False})
        if goes_on:
            yield from self._tokens('"}], "missing": "')
        missing = yield from self._write(_STRING_END)
        yield from self._tokens('", "reason": "')
        reason = yield from self._write(_STRING_END)
        return {"spans": spans, "missing": missing, "reason": reason}

    def _tokens(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)

    def _first_tokens(self, word: str) -> set[int]:
        return {self._tokens(gap + each)[0] for gap in ("", " ") for each in (word, word.lower())}

    def _choose(self, options: Mapping[str, T]) -> Steps[T]:
        """Write one of the texts, of which none may begin another, and return its value."""
        left = {tuple(self._tokens(text)): value for text, value in options.items()}
        while () not in left:
            allowed = sorted({tokens[0] for tokens in left})
            token = allowed[int(self.logits[allowed].argmax())]
            left = {tokens[1:]: value for tokens, value in left.items() if tokens[0] == token}
            yield token
        return left[()]

    def _write(self, end: re.Pattern[str]) -> Steps[str]:
        """Let the model write freely until `end`, a control token or FREE_TOKENS."""
        tokens, text = list[int](), ""
        while len(tokens) < FREE_TOKENS:
            tokens.append(token := int(self.logits.argmax()))
            if token in self.tokenizer.added_tokens_decoder:
                break
            text, *rest = end.split(self.tokenizer.decode(tokens), maxsplit=1)
            if rest:
                break
            yield token
        return text.strip()


def _quotes(caption: str) -> Quotes:
    """Find each run of up to LONGEST_QUOTE words."""
    words, quotes = [*re.finditer(r"\S+", caption)], Quotes()
    for at, first in enumerate(words):
        for last in words[at : at + LONGEST_QUOTE]:
            places = quotes.setdefault(caption[first.start() : last.end()], {})
            places[len(places) + 1] = first.start(), last.end()
    return quotes


def _clear_of(quotes: Quotes, start: int, end: int) -> Quotes:
    """Drop the places that overlap a span. A small model would otherwise mark the same words again and again."""
    kept = Quotes()
    for text, places in quotes.items():
        if clear := {
            n: (first, last) for n, (first, last) in places.items() if last <= start or first >= end
        }:
            kept[text] = clear
    return kept


def _escaped(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]
