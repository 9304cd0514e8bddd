import json
import random
from pathlib import Path

import pytest

from captioning.core.treebank import LONGEST_TOKEN, tokenize

# Model-written texts, each with what pycocoevalcap 1.2's Java tokenizer made of it.
BY_JAVA = json.loads(Path(__file__).with_name("treebank-tokens.json").read_text(encoding="utf-8"))


def test_tokens_are_those_of_pycocoevalcap():
    assert {text: tokenize(text) for text in BY_JAVA} == BY_JAVA


@pytest.mark.parametrize("gap", ["\n", "\r\n", "\t", "\u2028", "\x0c"])
def test_any_line_break_is_a_space(gap):
    assert tokenize(f"A dog.{gap}It's 3{gap}m away") == "a dog it 's 3 m away"


def test_an_endless_word_is_cut_and_loses_nothing():
    tokens = tokenize("a" * 5000).split()
    assert "".join(tokens) == "a" * 5000 and max(map(len, tokens)) == LONGEST_TOKEN


def test_any_text_gives_one_line_that_keeps_its_letters():
    rng = random.Random(0)
    for _ in range(300):
        text = "".join(rng.choices("xzé'’\"<>=/.,-&@# \n1", k=rng.randrange(20)))
        tokens = tokenize(text)
        assert "\n" not in tokens and "  " not in tokens
        assert [sign for sign in tokens if sign in "xzé"] == [sign for sign in text if sign in "xzé"]
