"""A transformers model that writes captions, and says how likely it finds them."""

import hashlib
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property, partial
from typing import Any

import torch
from PIL.Image import Image
from torch import Tensor
from transformers import AutoModelForImageTextToText

from captioning.core.beams import Tokens, beam_search
from captioning.core.processors import open_processor
from captioning.core.sampling import sample_captions
from learning.core.devices import mixed_precision, number_type

#: These put an image's vectors in place of its tokens, and then run a plain causal decoder.
TUNABLE = ("idefics3", "smolvlm", "llava")


class Captioner:
    def __init__(self, name: str, device: torch.device, prompt: str, tokens: int) -> None:
        self.name, self.device, self.prompt, self.tokens = name, device, prompt, tokens
        self.dtype = number_type(device, allow_float16=False)
        self.processor = open_processor(name)
        self.model = AutoModelForImageTextToText.from_pretrained(name, dtype=self.dtype)
        self.model.to(device).eval().requires_grad_(False)
        self.tunable = self.model.config.model_type in TUNABLE
        pictures = self.processor.image_processor
        if hasattr(pictures, "do_image_splitting"):
            # Tiles cost 17 times as much, and without them nothing is gained by enlarging the image first.
            pictures.do_image_splitting, pictures.size = False, type(pictures.size)(**pictures.max_image_size)
        #: Images in one pass.
        self.at_once = 16 if device.type == "cuda" else 4

    def caption(self, pictures: Sequence[Image], width: int) -> list[str]:
        if not self.tunable:
            return [self._generate(picture, width) for picture in pictures]
        prompts = torch.stack([self.read(picture) for picture in pictures])
        return [self.text(beams[0]) for beams in self.beams(prompts, width)]

    @torch.no_grad()
    def read(self, picture: Image) -> Tensor:
        """Embed the prompt, with the image's vectors among its own. Tuning never changes these."""
        inputs = self._inputs(picture)
        ids = inputs.pop("input_ids")[0]
        vectors = self.model.get_input_embeddings()(ids)
        pixels = {name: value for name, value in inputs.items() if name.startswith("pixel_")}
        seen = self.model.get_image_features(**pixels, return_dict=True).pooler_output[0]
        vectors[ids == self.model.config.image_token_id] = seen.to(vectors.dtype)
        return vectors

    @cached_property
    def fingerprint(self) -> str:
        """Changes when `read` would give something else, as when a folder's model is replaced."""
        weights = [each for name, each in self.model.named_parameters() if "lora_" not in name]
        sample = [each.flatten()[:8].tolist() for each in weights]
        return hashlib.sha256(repr([self.name, self.prompt, self.dtype, sample]).encode()).hexdigest()[:16]

    @property
    def ends(self) -> list[int]:
        """The tokens that end a caption."""
        ends = self.model.generation_config.eos_token_id
        return [ends] if isinstance(ends, int) else ends or []

    @torch.no_grad()
    def beams(self, prompts: Tensor, width: int) -> list[list[Tokens]]:
        with self._precision():
            return beam_search(
                self.model.get_decoder(),
                self._next_token,
                prompts,
                width=width,
                most=self.tokens,
                ends=self.ends,
            )

    @torch.no_grad()
    def samples(self, prompts: Tensor, draws: Tensor, temperature: float) -> list[list[Tokens]]:
        next_token = partial(self._next_token, temperature=temperature)
        with self._precision():
            return sample_captions(self.model.get_decoder(), next_token, prompts, draws, self.ends)

    def log_probs(self, prompts: Tensor, captions: Sequence[Sequence[Tokens]]) -> Tensor:
        """Sum the log-probabilities of each caption's tokens, in a row for each prompt."""
        chosen, _ = self.token_log_probs(prompts, captions)
        lengths = torch.tensor([len(tokens) for each in captions for tokens in each], device=self.device)
        owners = torch.repeat_interleave(lengths)
        totals = chosen.new_zeros(len(lengths)).index_put((owners,), chosen, accumulate=True)
        return totals.view(len(captions), -1)

    def token_log_probs(
        self, prompts: Tensor, captions: Sequence[Sequence[Tokens]], temperature: float = 1
    ) -> tuple[Tensor, Tensor]:
        """Give the log-probability of every token in turn, and the decoder's state that it follows from.

        A prompt's captions follow it in one row, each blind to the others, so it is read once.
        """
        start, longest = prompts.shape[1], max(sum(map(len, each)) for each in captions)
        ids, owner, place = torch.zeros(3, len(captions), start + longest, dtype=torch.long)
        owner[:, start:], place[:, :start] = -1, torch.arange(start)
        for row, each in enumerate(captions):
            cells = [
                (token, number, start + at)
                for number, tokens in enumerate(each, 1)
                for at, token in enumerate(tokens)
            ]
            for matrix, column in zip((ids, owner, place), torch.tensor(cells).T, strict=True):
                matrix[row, start : start + len(cells)] = column
        ids, owner, place = (each.to(self.device) for each in (ids, owner, place))
        sees = ((owner[:, None, :] == 0) | (owner[:, None, :] == owner[:, :, None])).tril()
        rows, columns = (owner > 0).nonzero(as_tuple=True)
        with self._precision():
            states = self.model.get_decoder()(
                inputs_embeds=torch.cat([prompts, self.model.get_input_embeddings()(ids[:, start:])], 1),
                attention_mask=torch.where(sees, 0, torch.finfo(self.dtype).min).to(self.dtype)[:, None],
                position_ids=place,
                use_cache=False,
            ).last_hidden_state
            # A caption's first token follows from the prompt's last, and not from the caption before it.
            before = torch.where(place[rows, columns] == start, start - 1, columns - 1)
            states = states[rows, before]
            return self._next_token(states, temperature).gather(1, ids[rows, columns, None])[:, 0], states

    def text(self, tokens: Tokens) -> str:
        return " ".join(self.processor.tokenizer.decode(tokens, skip_special_tokens=True).split())

    def _next_token(self, states: Tensor, temperature: float = 1) -> Tensor:
        return (self.model.get_output_embeddings()(states).float() / temperature).log_softmax(-1)

    def _precision(self) -> AbstractContextManager[object]:
        return mixed_precision(self.device) if self.dtype == torch.bfloat16 else nullcontext()

    def _inputs(self, picture: Image) -> Any:
        words = {}
        # A model with no chat template, such as BLIP, captions an image without being asked.
        if getattr(self.processor, "chat_template", None):
            turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": self.prompt}]}
            words["text"] = self.processor.apply_chat_template([turn], add_generation_prompt=True)
        return self.processor(images=[picture], return_tensors="pt", **words).to(self.device, self.dtype)

    def _generate(self, picture: Image, width: int) -> str:
        inputs = self._inputs(picture)
        tokens = self.model.generate(**inputs, num_beams=width, do_sample=False, max_new_tokens=self.tokens)
        made = tokens[0].tolist()
        asked = inputs["input_ids"][0].tolist() if "input_ids" in inputs else []
        return self.text(made[len(asked) :] if made[: len(asked)] == asked else made)
