"""A transformers model as a judge. A caption's score is the model's chance of calling it good."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import torch
import transformers
from PIL.Image import Image

from captioning.core.local_prompts import single_prompts
from captioning.core.local_replies import SPANS_OPENING, Reply, Steps, T
from captioning.core.processors import open_processor
from captioning.core.verdicts import Prompt, Refused
from learning.core.devices import number_type

MOST_TOKENS = 4096
_TOO_LONG = "too long for the model"


class LocalJudge:
    def __init__(self, name: str, device: torch.device) -> None:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        self.sees = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
        if self.sees:
            self.processor = open_processor(name)
            network: Any = transformers.AutoModelForImageTextToText
        else:
            self.processor = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            network = transformers.AutoModelForCausalLM
        self.tokenizer = getattr(self.processor, "tokenizer", self.processor)
        if hasattr(getattr(self.processor, "image_processor", None), "do_image_splitting"):
            self.processor.image_processor.do_image_splitting = False
        dtype = number_type(device, allow_float16=True)
        self.model = network.from_pretrained(name, dtype=dtype, trust_remote_code=False)
        self.model.to(device).eval()
        self.longest = getattr(config.get_text_config(), "max_position_embeddings", None)

    def ask(self, prompt: Prompt) -> str:
        """Reply in the JSON that the prompt asks for."""
        if prompt.labels:
            inputs = self._inputs(prompt.parts, SPANS_OPENING)
            return json.dumps(self._run(inputs, lambda reply: reply.spans(prompt.caption, prompt.labels)))
        answers = [self._run(self._inputs(parts), Reply.yes_or_no) for parts in single_prompts(prompt)]
        scores, reasons = zip(*answers, strict=True)
        if len(reasons) > 1:
            reasons = tuple(f"{number}: {reason}" for number, reason in enumerate(reasons, 1))
        return json.dumps(dict(zip(prompt.keys, scores, strict=True)) | {"reason": " ".join(reasons)})

    def _run(self, inputs: Any, form: Callable[[Reply], Steps[T]]) -> T:
        """Generate the tokens that the form picks, and return what it makes of them."""
        room = self.longest - inputs["input_ids"].shape[1] if self.longest else MOST_TOKENS
        if room <= 0:
            raise Refused(_TOO_LONG)
        reply, results = Reply(self.tokenizer), list[T]()
        steps = form(reply)

        def hold(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            reply.logits, held = logits[0], torch.zeros_like(logits)
            try:
                held[0, next(steps)] = 1
            except StopIteration as end:
                results.append(end.value)
            return held

        def done(ids: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
            return torch.tensor([bool(results)], device=ids.device)

        with torch.inference_mode():
            self.model.generate(
                **inputs,
                do_sample=False,
                num_beams=1,
                repetition_penalty=1.0,
                eos_token_id=None,
                max_new_tokens=min(room, MOST_TOKENS),
                logits_processor=[hold],
                stopping_criteria=[done],
            )
        if not results:
            raise Refused(_TOO_LONG)
        return results[0]

    def _inputs(self, given: Sequence[str | Image], opening: str = "") -> Any:
        parts = [self._escaped(each) if isinstance(each, str) else each for each in given]
        images = [each for each in parts if not isinstance(each, str)]
        text = self._up_to_reply(parts)
        gap = " " if opening and text.endswith(":") else ""
        inputs = self.processor(
            text=[text + gap + opening],
            **({"images": [images]} if images else {}),
            add_special_tokens=not self.processor.chat_template,
            return_tensors="pt",
        )
        if not self.sees:
            inputs.pop("token_type_ids", None)
        device = self.model.device
        return inputs.to(device, dtype=self.model.dtype) if images else inputs.to(device)

    def _up_to_reply(self, parts: Sequence[str | Image]) -> str:
        """Write the chat up to the reply's first word, past the place where a model would think."""
        plain = "".join(each for each in parts if isinstance(each, str))
        if not self.processor.chat_template:
            return f"{plain}\n"
        mixed = [{"type": "text", "text": x} if isinstance(x, str) else {"type": "image"} for x in parts]
        text = self.tokenizer.apply_chat_template(
            [{"role": "user", "content": mixed if self.sees else plain}],
            chat_template=self.processor.chat_template if self.sees else None,
            add_generation_prompt=True,
            tokenize=False,
            enable_thinking=False,
        )
        # Some templates have no switch, and always open the tag.
        return f"{text}\n</think>\n\n" if text.rstrip().endswith("<think>") else text

    def _escaped(self, text: str) -> str:
        """Break up any control token that a caption spells, such as <image>, so that it stays text."""
        for token in self.tokenizer.added_tokens_decoder.values():
            if (token.special or token.content.startswith("<")) and len(name := token.content) > 1:
                text = text.replace(name, f"{name[0]} {name[1:]}")
        return text
