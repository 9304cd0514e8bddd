"""Make a server's text fit to store and show. It may repeat the key, whole or in part."""

import re

from captioning.judging.options import secrets

HIDDEN = "[hidden]"
LONGEST_TEXT = 1000
#: A shorter piece of a key could be an ordinary word.
_PIECE = 8
_MASKED = re.compile(
    r"(?<![\w-])(?P<head>[\w-]*)(?:[*•]{2,}|\.{3,}|…| (?:ending|ends) (?:in|with):? ['\"]?)(?P<tail>[\w-]*)"
)


def shown(text: str) -> str:
    """Hide the key, shorten the text, and put a space for each character that a terminal or a database may refuse."""
    text = text[: 4 * LONGEST_TEXT]
    for secret in secrets():
        if len(secret) < _PIECE:
            # Servers that need no key are often given one such as "x".
            text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", HIDDEN, text)
        else:
            text = _without_pieces(_without_masked(text, secret), secret)
    return "".join(letter if letter.isprintable() else " " for letter in text[:LONGEST_TEXT])


def _without_masked(text: str, secret: str) -> str:
    """Hide such forms as sk-ab****wxyz."""

    def hide(match: re.Match[str]) -> str:
        has_head = len(match["head"]) >= 3 and secret.startswith(match["head"])
        has_tail = len(match["tail"]) >= 3 and secret.endswith(match["tail"])
        if has_head:
            return HIDDEN
        return match[0].removesuffix(match["tail"]) + HIDDEN if has_tail else match[0]

    return _MASKED.sub(hide, text)


def _without_pieces(text: str, secret: str) -> str:
    pieces = {secret[at : at + _PIECE] for at in range(len(secret) - _PIECE + 1)}
    kept, end = [], -1
    for at, letter in enumerate(text):
        if text[at : at + _PIECE] in pieces:
            if at > end:
                kept.append(HIDDEN)
            end = at + _PIECE
        elif at >= end:
            kept.append(letter)
    return "".join(kept)
