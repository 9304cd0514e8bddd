import json
import math
import re

import pytest
import torch
from django.core.management import CommandError
from PIL import Image
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from annotation.answering.wording import prompts
from annotation.plan.settings import Plan
from captioning.core.local_judge import LocalJudge
from captioning.core.local_prompts import single_prompts
from captioning.core.local_replies import MOST_QUOTES, SPANS_OPENING, Reply
from captioning.core.verdicts import (
    Candidate,
    Refused,
    read_marks,
    read_verdict,
    write_prompt,
    write_span_prompt,
)
from captioning.tuning.defaults import CAPTIONER
from tests.captioning.stand_in import judge, rated_study
from tests.conftest import unavailable

CPU = torch.device("cpu")
DOG, CAT = Candidate("A dog.", ("A dog runs.",)), Candidate("A cat.", ("A cat sits.",), "From a shop")
RED, BLUE = (Image.new("RGB", (64, 64), colour) for colour in ("red", "blue"))
LABELS = ["made", "made up", 'a "style"']


@pytest.fixture(autouse=True)
def short_reasons(monkeypatch):
    monkeypatch.setattr("captioning.core.local_replies.FREE_TOKENS", 4)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A random model whose tokens are bytes."""
    folder = tmp_path_factory.mktemp("models") / "tiny"
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: n for n, letter in enumerate(letters)}, []))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(False), decoders.ByteLevel()
    tokenizer.add_tokens(["<think>", "</think>"])
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    LlamaForCausalLM(LlamaConfig(vocab_size=258, initializer_range=0.5, **sizes)).save_pretrained(folder)
    return folder


@pytest.fixture
def tiny(folder):
    return LocalJudge(str(folder), CPU)


def seen_by(model):
    """Collect the text of each input that the model is given."""
    seen = []
    model.model.get_input_embeddings().register_forward_pre_hook(
        lambda _, given: seen.append(model.tokenizer.decode(given[0][0]))
    )
    return seen


def spans_of_a_model_that_wants(text, tokenizer, caption):
    """Run the form with logits that favour the next letter of `text`, and any other letter alike."""
    reply, wanted = Reply(tokenizer), iter(tokenizer.encode(text.removeprefix(SPANS_OPENING)))
    steps = reply.spans(caption, LABELS)
    while True:
        reply.logits = torch.eye(258)[next(wanted, 257)]
        try:
            next(steps)
        except StopIteration as end:
            return end.value


@pytest.mark.parametrize(
    "pair, one_scene",
    [
        ([DOG, CAT], False),
        ([CAT, Candidate("Candidate caption 1: x", CAT.scene)], True),
        ([Candidate("Red.", RED, "Art"), Candidate("Blue.", BLUE)], False),
        ([Candidate("Red.", RED), Candidate("Blue.", RED)], True),
    ],
)
def test_each_caption_of_a_pair_is_asked_as_it_would_be_alone(pair, one_scene):
    question, told = "Which is apt?\nScore it fairly.", "This is image 2: be kind."
    together = single_prompts(write_prompt(pair, question, one_scene=one_scene, instructions=told))
    for each, parts in zip(pair, together, strict=True):
        alone = write_prompt([each], question, one_scene=True, instructions=told)
        assert parts[:-1] == alone.parts[:-1] and told in parts[0]
        assert parts[-1] == f"{question}\nIs the candidate caption good? Answer Yes or No."


def test_the_default_criterion_is_put_as_the_question_that_was_measured():
    for question in prompts(Plan().criteria[0]).values():
        [parts] = single_prompts(write_prompt([DOG], question, one_scene=True))
        assert parts[-1] == "Does the candidate caption describe the image correctly? Answer Yes or No."


def test_a_score_is_the_chance_of_yes_against_no(tiny):
    seen = seen_by(tiny)
    prompt = write_prompt([DOG], "How good?", one_scene=True)
    verdict = read_verdict(tiny.ask(prompt), prompt.keys)
    logits = tiny.model(torch.tensor([tiny.tokenizer.encode(seen[0])])).logits[0, -1].tolist()
    yes, no = (sum(math.exp(logits[n]) for n in tiny.tokenizer.encode(x)) for x in ("Yy", "Nn"))
    assert verdict.scores[0] == pytest.approx(100 * yes / (yes + no), abs=0.5)
    assert verdict.reason.startswith("Yes, because" if yes > no else "No, because")


def test_the_order_of_a_pair_changes_no_score(tiny):
    orders = (write_prompt(pair, "Which?", one_scene=False) for pair in ([DOG, CAT], [CAT, DOG]))
    first, second = (read_verdict(tiny.ask(each), each.keys).scores for each in orders)
    assert first == second[::-1] and first[0] != first[1]


def test_spans_are_those_that_the_model_wants(tiny):
    spans = [
        {"text": "dog", "occurrence": 2, "label": "made up"},
        {"text": 'said "é\\ö"\tto', "occurrence": 1, "label": 'a "style"'},
        {"text": "dog", "occurrence": 1, "label": "made"},
    ]
    for wanted in (
        {"spans": spans, "missing": "sky", "reason": "No."},
        {"spans": [], "missing": "", "reason": "Ok"},
    ):
        text = json.dumps(wanted, ensure_ascii=False)
        assert spans_of_a_model_that_wants(text, tiny.tokenizer, 'A dog said "é\\ö"\tto dogs a dog') == wanted


@pytest.mark.parametrize("caption, count", [("dog", 1), ("dog " * 30, MOST_QUOTES), (" ", 0)])
def test_a_model_that_never_ends_its_list_marks_nothing_twice(tiny, caption, count):
    spans = [{"text": "dog", "occurrence": n, "label": "made"} for n in range(1, 31)]
    found = spans_of_a_model_that_wants(json.dumps({"spans": spans}), tiny.tokenizer, caption)
    assert found["spans"] == spans[:count]


def test_spans_do_not_overlap(tiny):
    spans = [{"text": text, "occurrence": 1, "label": "made"} for text in ("a dog", "a", "dog")]
    found = spans_of_a_model_that_wants(json.dumps({"spans": spans}), tiny.tokenizer, "a dog runs")
    assert [each["text"] for each in found["spans"]] == ["a dog", "runs"]


@pytest.mark.parametrize("caption", ["A dog, a dog.", '"}] <think> 犬 \\'])
def test_a_random_model_marks_only_the_captions_words(tiny, monkeypatch, caption):
    monkeypatch.setattr("captioning.core.local_replies.MOST_QUOTES", 2)
    # Or it might mark nothing.
    closing = tiny.tokenizer.encode("]")
    tiny.model.lm_head.register_forward_hook(
        lambda _, __, logits: logits.index_fill(-1, torch.tensor(closing), -99)
    )
    seen = seen_by(tiny)
    prompt = write_span_prompt(Candidate(caption, DOG.scene), LABELS, instructions="Be strict.")
    verdict = read_marks(tiny.ask(prompt), prompt)
    assert verdict.marks.spans and not verdict.left_out
    assert "Be strict." in seen[0] and "<think>" not in seen[0]


@pytest.mark.parametrize(
    "ending", ["{% if enable_thinking is false %}<think></think>{% endif %}", "{{ '<think>\n' }}"]
)
def test_a_thinking_model_is_asked_past_its_thinking(tiny, ending):
    tiny.tokenizer.chat_template = "{{ messages[0].content }} Assistant:" + ending
    seen = seen_by(tiny)
    tiny.ask(write_prompt([DOG], "How good?", one_scene=True))
    assert re.search(r"Assistant:<think>\s*</think>\s*$", seen[0])


@pytest.mark.parametrize("room", [0, 3])
def test_a_prompt_that_leaves_no_room_for_the_reply_is_refused(tiny, room):
    seen, prompt = seen_by(tiny), write_prompt([DOG], "How good?", one_scene=True)
    tiny.ask(prompt)
    tiny.longest = len(seen[0]) + room
    with pytest.raises(Refused, match="too long"):
        tiny.ask(prompt)


def test_a_text_only_model_judges_from_references_and_not_from_images(db, write, folder, tmp_path):
    rated_study(write)
    found = judge("--model", folder, "--limit", 2)
    assert (found["answers"], found["malformed"]) == (2, 0)
    assert re.fullmatch(r"judge:tiny-[0-9a-f]{6}:references", found["annotator"])
    with pytest.raises(CommandError, match="reads only text"):
        judge("--model", folder, "--source", "image")
    with pytest.raises(CommandError, match="cannot be loaded"):
        judge("--model", tmp_path)


def test_smolvlm_writes_a_verdict_on_an_image():
    try:
        model = LocalJudge(CAPTIONER, CPU)
    except OSError as error:
        unavailable(f"{CAPTIONER} cannot be loaded: {error}")
    # The form of a verdict does not depend on how well the model sees, and seeing takes most of the time.
    del model.model.model.vision_model.encoder.layers[1:]
    prompt = write_prompt([Candidate("A dog <image> on grass.", RED)], "How good?", one_scene=True)
    verdict = read_verdict(model.ask(prompt), prompt.keys)
    assert 0 < verdict.scores[0] < 100 and re.match(r"(Yes|No), because \w", verdict.reason)
