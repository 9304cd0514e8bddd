"""Penn Treebank tokens as pycocoevalcap's Java tokenizer (Stanford 3.4.1) gives them, with no Java.

At each place the rule with the longest match makes the next token, and the earlier rule wins a draw. A rule's `after`
group counts towards that length, but is read again. The lists of words and signs are from probing the Java program.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache

#: No rule reads further than this, which keeps the time linear. A longer token is cut.
LONGEST_TOKEN = 200
#: Brackets stay: pycocoevalcap lists them in capitals, but compares them after lower-casing.
PUNCTUATION = frozenset(("''", "'", "``", "`", ".", "?", "!", ",", ":", "-", "--", "...", ";"))

_TITLES = (
    "adj adm adv alex assoc asst atty attys ave brig capt cf cie cmdr col comdr cpl dept det dr drs elec ens ft gen "
    "gov govs hon insp invt jos lieut lt maj messrs mfg mlle mme mr mrs ms msgr mt mtg natl pfc ph pres prof profs "
    "pvt rep reps rev sen sens sfc sgt spc st ste supt supts treas vs wm"
)
_ABBREVIATIONS = (
    r"al ala apr ariz assn aug bancorp bhd bldg blvd bros calif co colo conn corp cos ct dak dec ed\.d esq est etc "
    r"ext feb fla fri ga inc ind intl jan jr jul jun kan kans ky ltd mar md mich minn mo mon mont neb nev nov oct "
    r"okla penn ph\.d plc pte pty rd rt sep sept seq sq sr sys tel tenn thu thurs tue tues univ va vt wed wis wisc wyo"
)
_STATES = "Ark Az Del Ill La Mass Miss Ore Pa Tex Wash"
_BEFORE_NUMBERS = "art ca fig figs no nos op pp prop"
_SENTENCE_OPENERS = (
    r"A About According Additionally After An As At But Earlier He Her Here However If In It Last Many More Mr\. "
    r"Ms\. Now Once One Other Our She Since So Some Such That The Their Then There These They This We What When "
    "While Yet You"
)
_SIGNS = (
    "!-~\xa1-\xbf\xd7\xf7\u037e\u0387\u0589\u05be-\u05f4\u0600-\u060c\u061b\u061e\u061f\u066a\u066d\u06d4\u0700-\u070d"
    "\u0964\u0965\u0e3f\u0e4f\u2016\u2017\u2020-\u2023\u2030-\u2038\u203b\u203e-\u2042\u2044\u2070-\u208e\u20a0\u20a4"
    "\u20ac\u2100-\u214f\u2153-\u215e\u2190-\u2bff\u3001\u3002\u3012\u30fb\uff01-\uff65\uffe0\uffe1\uffe5\uffe6"
)
_BRACKETS = {"(": "-lrb-", ")": "-rrb-", "[": "-lsb-", "]": "-rsb-", "{": "-lcb-", "}": "-rcb-"}
_SPELLINGS = _BRACKETS | {"¢": "cents", "£": "#", "¤": "$", "₠": "$", "€": "$", "&lt;": "<", "&gt;": ">"}
_SPELLINGS |= {"¼": "1/4", "½": "1/2", "¾": "3/4", "⅓": "1/3", "⅔": "2/3"}
_QUOTES = str.maketrans(
    dict.fromkeys("‘‛‹", "`") | dict.fromkeys("’›", "'") | {"“": "``", "«": "``", "”": "''", "»": "''"}
)
_UNBROKEN = str.maketrans({" ": "\xa0", "(": _BRACKETS["("], ")": _BRACKETS[")"]})


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(sorted(words.split(), key=len, reverse=True))})"


def _in_categories(*categories: str) -> str:
    found = (sign for sign in map(chr, range(0xFE00)) if unicodedata.category(sign) in categories)
    return "".join(found)


_NUMERALS = _in_categories("No", "Nl")
_ALPHA = rf"[^\W\d_{_NUMERALS}]"
_ALNUM = rf"[^\W_{_NUMERALS}]"
_MARK = f"[\xad{_in_categories('Mn', 'Mc')}]"
_WORD_PART = f"{_ALPHA}(?:{_ALNUM}|{_MARK})*+"
_WORD = f"{_WORD_PART}(?:[.!?]{_WORD_PART})*+"
_APOSTROPHE, _APOSTROPHE_LIKE = "(?:['’]|&apos;)", "(?:['’`‘‛]|&apos;)"
_CLITIC, _NOT = f"{_APOSTROPHE}(?i:[msd]|re|ve|ll)", f"(?i:n{_APOSTROPHE_LIKE}t)"
_INITIALS = r"[A-Za-z](?:\.[A-Za-z])+"
_ELIDED = f"(?:[dDoOlL]{_APOSTROPHE_LIKE}{_ALNUM})?{_ALNUM}+"
_COMPOUND = f"{_ELIDED}(?:[-_\u058a\u2010\u2011]{_ELIDED})*"
_HYPHENATED = rf"[A-Za-z0-9][A-Za-z0-9.,]*+(?:-(?:{_INITIALS}\.|[A-Za-z0-9]+))+"
_SLASHED_PART = "[A-Za-z0-9]++(?:-[A-Za-z]+){0,2}"
_FIRM = "[A-Z]++(?:(?:&amp;|[+&])[A-Z]+)+"
_URL_PATH = r"""[^\s"<>|()]+[^\s"<>|.!?(){},-]"""
_TAG_NAME = r"[A-Za-z][\w:.-]*+"


def _spelt(token: str) -> str:
    return _SPELLINGS.get(token, token).replace("&amp;", "&").replace("\xad", "")


def _straight(token: str) -> str:
    return token.replace("&apos;", "'").translate(_QUOTES)


def _unbroken(token: str) -> str:
    return token.translate(_UNBROKEN)


def _dropped(token: str) -> str:
    return ""


_PATTERNS: list[tuple[str, Callable[[str], str]]] = [
    (r"(?i:can(?=not)|gon(?=na)|wan(?=na)|got(?=ta)|lem(?=me)|gim(?=me))(?P<after>(?i:not)|..)", _spelt),
    (r"(?i:'t(?P<after>is|was))", _spelt),
    (rf"""</?{_TAG_NAME}(?: ++{_TAG_NAME}(?: *= *(?:"[^"\n]*"|'[^'\n]*'))?)*+ */?>""", _unbroken),
    (r"&(?:[mn]dash|quot|nbsp);|[\u2012-\u2015…\"]|-{1,4}|\.{3,}", _dropped),
    (r"&(?:amp|lt|gt|#\d+);", _spelt),
    # Words, and what is split off them.
    (f"{_WORD}(?P<after>{_CLITIC})", _spelt),
    (f"[A-Za-z]*[A-MO-Za-mo-z](?P<after>{_NOT})", _spelt),
    (_WORD, _spelt),
    (f"{_APOSTROPHE}(?i:n{_APOSTROPHE}|em|till?|cause|[2-9]0s)", _spelt),
    (r"'[nN](?P<after>\s)|’[nN]", _spelt),
    (rf"{_APOSTROPHE}\d\d(?P<after>\s)", _spelt),
    (f"(?i:[ldj]|dunkin|somethin|ol){_APOSTROPHE}", _spelt),
    (f"[yY]{_APOSTROPHE}(?P<after>{_ALPHA})", _spelt),
    (f"[A-HJ-XZn]{_APOSTROPHE_LIKE}{_ALPHA}{{2,}}", _spelt),
    (f"{_ALPHA}+[aeiouyAEIOUY]{_APOSTROPHE_LIKE}[aeiouA-Z]{_ALPHA}*", _spelt),
    (r"(?i:cont'd\.?|nor'easter|c'mon|e'er|s'mores|ev'ry|li'l|nat'l|anti-|pro-|c\+\+|[cf]#)", _spelt),
    (f"{_CLITIC}(?P<after>[^A-Za-z])", _straight),
    (f"{_NOT}(?P<after>[^A-Za-z])", _straight),
    # Addresses.
    (f"https?://{_URL_PATH}", _spelt),
    (rf"(?:www\.(?:[\w-]++\.)+[A-Za-z]{{2,4}}|(?:[a-z]++\.)+(?:com|net|org|edu))(?:/{_URL_PATH})?", _spelt),
    (r"""[A-Za-z0-9][^\s"<>|()@]*+@[^\s"<>|().]++(?:\.[^\s"<>|().]++)*""", _spelt),
    (rf"@[A-Za-z_]\w*|#{_ALPHA}+", _spelt),
    (
        rf"{_ALNUM}++(?:\.{_ALNUM}+)*\.(?:jpe?g|png|gif|bmp|pdf|html?|txt|docx?|zip)(?P<after>[\s.,!?])",
        _spelt,
    ),
    # Numbers.
    (r"\d{1,2}[-/]\d{1,2}[-/]\d{2,4}", _spelt),
    (r"[-+]?(?:\d*+(?:[.:,]\d+)+|\d+)|[⁰¹²³⁴-⁹]+|[₀-₉]+", _spelt),
    (r"(?:\d{1,4}[- \xa0])?\d{1,4}[/\u2044]\d{1,4}", _unbroken),
    (r"(?:\(\d{2,3}\) ?|\+{0,2}(?:\d{2,4}[- ])?\d{2,4}[- ])\d{3,4}[- ]?\d{3,5}", _unbroken),
    (r"[A-Z]*+\$", _spelt),
    # Full stops that belong to their word.
    (
        rf"(?:(?i:{_any_of(_ABBREVIATIONS)})|{_any_of(f'{_STATES} {_STATES.upper()}')})\.(?P<after>..?)",
        _spelt,
    ),
    (rf"[A-Za-z](?P<after>\.\s+{_any_of(f'{_SENTENCE_OPENERS} THE')}\s)", _spelt),
    (rf"(?:{_INITIALS}|(?i:{_any_of(_TITLES)})|[A-Za-z])\.", _spelt),
    (rf"(?i:{_any_of(_BEFORE_NUMBERS)})\.(?P<after>\s?\d)", _spelt),
    *((rf"(?>{word})\.(?P<after>[,;:])", _spelt) for word in (_WORD, _COMPOUND, _HYPHENATED, _FIRM)),
    # Joined words.
    (_COMPOUND, _spelt),
    (_HYPHENATED, _spelt),
    (rf"{_SLASHED_PART}(?:\\?/{_SLASHED_PART}){{1,2}}", _spelt),
    (_FIRM, _spelt),
    # Signs.
    (r"[<>]?[:;=][-o*']?[()DPdpO\\{@|\[\]](?P<after>[^A-Za-z])", _unbroken),
    (r"\([-^x=~<>']_?[-^x=~<>']\)|[-^x=~<>']_[-^x=~<>']", _unbroken),
    (r"'(?P<after>[A-Za-z]\S)", _dropped),
    (_CLITIC, _straight),
    (r"''|'|&apos;|[`‘’‚‛“”„‟‹›«»]{1,2}", _straight),
    (rf"[?!]+|\*+|_+|#+|@+|-{{5,}}|<<|>>|[{_SIGNS}]", _spelt),
]
_RULES = [(re.compile(pattern), spell) for pattern, spell in _PATTERNS]
# Most of a caption is plain words between spaces, which need no rule.
_PLAIN = re.compile(r"\s++|(?!(?i:cannot|gonna|wanna|gotta|lemme|gimme))([A-Za-z]++),?(?=\s)")


def _tokens(text: str, end: int) -> Iterator[str]:
    """Yield the tokens that begin before `end`. A character that no rule knows, such as an emoji, is passed over."""
    at = 0
    while at < end:
        if plain := _PLAIN.match(text, at, at + LONGEST_TOKEN):
            yield plain[1] or ""
            at = plain.end()
            continue
        matches = [
            (match, spell) for rule, spell in _RULES if (match := rule.match(text, at, at + LONGEST_TOKEN))
        ]
        if not matches:
            at += 1
            continue
        match, spell = max(matches, key=lambda found: found[0].end())
        stop = match.start("after") if match.groupdict().get("after") else match.end()
        yield spell(text[at:stop])
        at = stop


@lru_cache(maxsize=4096)
def tokenize(text: str) -> str:
    """Return the lower-case tokens with one space between them, less those that pycocoevalcap takes for punctuation."""
    line = re.sub(r"[^\S \xa0]", " ", text)
    # Whether a last "B." keeps its stop depends on the next caption in Java's file. Here, on one like itself.
    tokens = _tokens(f"{line}\n{line[:LONGEST_TOKEN]}\n", len(line))
    return " ".join(token.lower() for token in tokens if token and token not in PUNCTUATION)
