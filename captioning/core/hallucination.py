"""Find the objects that a caption names, for CHAIR (Rohrbach et al., 2018)."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from captioning.core.coco_objects import COCO_OBJECTS, NOT_OBJECTS

Phrase = tuple[str, ...]

LONGEST_NAME = 6
# Punctuation stays, so that no name spans two sentences.
_LETTERS = r"[^\s!-/:-@\[-`{-~«»¿¡\u2010-\u2027]+"
_WORD = re.compile(rf"{_LETTERS}(?:-{_LETTERS})*|\S")
_IRREGULAR = {"people": "person", "children": "child", "geese": "goose", "mice": "mouse", "oxen": "ox"}
_IRREGULAR |= {"feet": "foot", "teeth": "tooth", "busses": "bus", "cacti": "cactus"}
_PLURAL_ENDINGS = {"men": ["man"], "ies": ["y"], "ves": ["f", "fe"]}
_PLURAL_ENDINGS |= {f"{end}es": [end] for end in ("s", "x", "z", "ch", "sh", "o")} | {"s": [""]}
# Before another object or an animal, these name nobody: a baby elephant, a passenger train.
_QUALIFIERS = ("baby", "adult", "male", "female", "mother", "passenger")
_BEFORE_FRUIT = ("an", "one", "the", "sliced", "peeled")
_AFTER_FRUIT = (
    "",
    ".",
    "on",
    "in",
    "with",
    "next",
    "near",
    "beside",
    "is",
    "sits",
    "sitting",
    "and a",
    "and an",
)


def words_of(text: str) -> Phrase:
    return tuple(_WORD.findall(unicodedata.normalize("NFC", text).lower()))


def _forms(phrase: Phrase) -> Iterator[Phrase]:
    """Yield the phrase, and then each singular that it could be the plural of."""
    yield phrase
    *start, last = phrase
    if last in _IRREGULAR:
        yield (*start, _IRREGULAR[last])
    for plural, singulars in _PLURAL_ENDINGS.items():
        if last.endswith(plural) and not last.endswith("ss"):
            yield from ((*start, last.removesuffix(plural) + ending) for ending in singulars)


def _unhyphenated(phrase: Phrase) -> Phrase:
    return tuple(part for word in phrase for part in word.split("-"))


class Vocabulary:
    """The objects that count. Each of `rows` has a name and then other words for it; by default they are COCO's."""

    def __init__(self, rows: Sequence[Sequence[str]] = ()) -> None:
        self._is_default = not rows
        self._object_of: dict[Phrase, str] = {}
        if self._is_default:
            self._object_of |= dict.fromkeys(map(words_of, NOT_OBJECTS.split(", ")), "")
        self._add([(word, row[0]) for row in rows or COCO_OBJECTS for word in row])

    def _add(self, words_and_objects: list[tuple[str, str]]) -> None:
        named = [(_unhyphenated(words_of(word)), name) for word, name in words_and_objects]
        self._object_of |= dict(named)
        for phrase, name in named:
            for form in _forms(phrase):
                self._object_of.setdefault(form, name)

    def __len__(self) -> int:
        return len(set(self._object_of.values()) - {""})

    def _find(self, phrase: Phrase) -> str | None:
        forms = _forms(_unhyphenated(phrase))
        return next((self._object_of[form] for form in forms if form in self._object_of), None)

    def include(self, names: Iterable[str]) -> dict[str, str]:
        """Give the object that each listed name means: "red cars" is a car. An unknown one becomes an object."""
        found = {}
        # Shorter names first, so that "desk lamps" finds "lamp".
        for name in sorted(set(names), key=lambda name: (len(name), name)):
            words = words_of(name)
            endings = (self._find(words[start:]) for start in range(len(words)))
            known = next((each for each in endings if each is not None), "")
            found[name] = known or name.lower()
            if not known:
                self._add([(name, found[name])])
        return found

    def mentions(self, text: str) -> list[str]:
        """List the object of each mention, in order. The longest name wins, so a hot dog is no dog."""
        words, found, at = words_of(text), [], 0
        if {"toilet", "toilets"}.intersection(words):
            words = tuple(word for word in words if word not in ("seat", "seats"))
        while at < len(words):
            length, name = self._longest(words, at)
            if name and not self._only_describes(words, at, length):
                found.append(name)
            at += length
        return found

    def _longest(self, words: Phrase, at: int) -> tuple[int, str]:
        for length in range(min(LONGEST_NAME, len(words) - at), 0, -1):
            if (name := self._find(words[at : at + length])) is not None:
                return length, name
        return 1, ""

    def _only_describes(self, words: Phrase, at: int, length: int) -> bool:
        word, after = " ".join(words[at : at + length]), words[at + 1 : at + 3]
        if word in _QUALIFIERS and after:
            is_animal = after[0] in ("animal", "animals", "cub", "cubs")
            return is_animal or bool(self._longest(words, at + 1)[1])
        if word == "orange" and self._is_default:
            ends_phrase = " ".join(after[:1]) in _AFTER_FRUIT or " ".join(after) in _AFTER_FRUIT
            return not (at and words[at - 1] in _BEFORE_FRUIT and ends_phrase)
        return False
