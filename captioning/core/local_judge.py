"""A transformers model as a judge. Decoding is greedy, and held to the form of a verdict."""

import json
from collections.abc import Sequence
from typing import Any

import torch
import transformers

from captioning.core.verdicts import TOP, Prompt, Refused
from learning.core.devices import number_type

REASON_TOKENS = 32


class LocalJudge:
    def __init__(self, name: str, device: torch.device) -> None:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        self.sees = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
        reader: Any = transformers.AutoProcessor if self.sees else transformers.AutoTokenizer
        network: Any = (
            transformers.AutoModelForImageTextToText if self.sees else transformers.AutoModelForCausalLM
        )
        self.processor = reader.from_pretrained(name, trust_remote_code=False)
        self.tokenizer = getattr(self.processor, "tokenizer", self.processor)
        if hasattr(getattr(self.processor, "image_processor", None), "do_image_splitting"):
            self.processor.image_processor.do_image_splitting = False
        dtype = number_type(device, allow_float16=True)
        self.model = network.from_pretrained(name, dtype=dtype, trust_remote_code=False)
        self.model.to(device).eval()
        self.longest = getattr(config.get_text_config(), "max_position_embeddings", None)

    def ask(self, prompt: Prompt) -> str:
        form = _ReplyFormat(self.tokenizer, prompt.keys)
        inputs = self._inputs(prompt, form.opening)
        start = inputs["input_ids"].shape[1]
        if self.longest and start + form.most_tokens > self.longest:
            raise Refused("too long for the model")

        def hold(ids: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            if not (allowed := form.allowed(ids[0, start:].tolist())):
                return logits
            held = torch.full_like(logits, -torch.inf)
            held[:, allowed] = logits[:, allowed]
            return held

        def done(ids: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
            return torch.tensor([form.is_over(ids[0, start:].tolist())], device=ids.device)

        with torch.inference_mode():
            written = self.model.generate(
                **inputs,
                do_sample=False,
                num_beams=1,
                repetition_penalty=1.0,
                max_new_tokens=form.most_tokens,
                logits_processor=[hold],
                stopping_criteria=[done],
            )
        return form.reply(written[0, start:].tolist())

    def _inputs(self, prompt: Prompt, opening: str) -> Any:
        parts = [self._escaped(each) if isinstance(each, str) else each for each in prompt.parts]
        images = [each for each in parts if not isinstance(each, str)]
        plain = "".join(each for each in parts if isinstance(each, str))
        mixed = [{"type": "text", "text": x} if isinstance(x, str) else {"type": "image"} for x in parts]
        text = f"{plain}\n"
        if self.processor.chat_template:
            turn = {"role": "user", "content": mixed if self.sees else plain}
            text = self.processor.apply_chat_template([turn], add_generation_prompt=True, tokenize=False)
        gap = " " if text.endswith(":") else ""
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

    def _escaped(self, text: str) -> str:
        """Break up any control token that a caption spells, such as <image>, so that it stays text."""
        for token in self.tokenizer.added_tokens_decoder.values():
            if token.special and len(name := token.content) > 1:
                text = text.replace(name, f"{name[0]} {name[1:]}")
        return text


class _ReplyFormat:
    """The model chooses each score's digits and the reason's words. The JSON between them is forced."""

    def __init__(self, tokenizer: Any, keys: Sequence[str]) -> None:
        self.tokenizer, self.keys = tokenizer, keys
        self.opening = f'{{"{keys[0]}":'
        #: For each score, the tokens of every value that it may take, up to the next free choice.
        self.choices = [
            {tuple(tokenizer.encode(f" {n}, {then}", add_special_tokens=False)): n for n in range(TOP + 1)}
            for then in (*(f'"{key}":' for key in keys[1:]), '"reason": "')
        ]
        self.most_tokens = sum(max(map(len, each)) for each in self.choices) + REASON_TOKENS

    def _read(self, tokens: list[int]) -> tuple[list[int], tuple[int, ...]]:
        """Return the scores that are complete, and the tokens after them."""
        scores, rest = [], tuple(tokens)
        for choices in self.choices:
            if not (made := next((each for each in choices if rest[: len(each)] == each), None)):
                break
            scores.append(choices[made])
            rest = rest[len(made) :]
        return scores, rest

    def allowed(self, tokens: list[int]) -> list[int]:
        """List the tokens that may come next, or none once any may."""
        scores, rest = self._read(tokens)
        if len(scores) == len(self.keys):
            return []
        return sorted({each[len(rest)] for each in self.choices[len(scores)] if each[: len(rest)] == rest})

    def is_over(self, tokens: list[int]) -> bool:
        scores, rest = self._read(tokens)
        return len(scores) == len(self.keys) and '"' in self.tokenizer.decode(list(rest))

    def reply(self, tokens: list[int]) -> str:
        scores, rest = self._read(tokens)
        reason = self.tokenizer.decode(list(rest), skip_special_tokens=True).partition('"')[0].strip()
        return json.dumps(dict(zip(self.keys, scores, strict=False)) | {"reason": reason})
