"""SigLIP's transformer layers for an x86 processor, with most of the multiplying in 8-bit integers."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from torch.nn.functional import gelu, scaled_dot_product_attention
from transformers.modeling_outputs import BaseModelOutput

from learning.core.integer_linear import IntegerLinear, Rounded, common_patterns

# The first layers stay in float32: later ones magnify their errors, in some images many times over.
EXACT_IMAGE_LAYERS, EXACT_CAPTION_LAYERS = 3, 1
# How many patterns stay in float32 in the others. A caption is mostly padding, which a few describe.
IMAGE_RANK, CAPTION_RANK = 10, 2
# Enough to pay for reading each weight, and few enough that activations stay in the cache.
POSITIONS_AT_ONCE = 784


class IntegerLayers(torch.nn.Module):
    """Stands in for a SigLIP tower's `encoder`. For captions it returns only the last position."""

    def __init__(self, original: Any, *, captions: bool) -> None:
        super().__init__()
        if original.config.hidden_act != "gelu_pytorch_tanh":
            raise ValueError(f"{original.config.hidden_act} is not SigLIP's usual activation")
        self.original = original
        self.exact = EXACT_CAPTION_LAYERS if captions else EXACT_IMAGE_LAYERS
        layers = list(original.layers)
        rank = CAPTION_RANK if captions else IMAGE_RANK
        self.steps = [_Layer(layer, rank, captions and layer is layers[-1]) for layer in layers[self.exact :]]

    def forward(self, inputs_embeds: torch.Tensor, attention_mask: Any = None, **options: Any) -> Any:
        if attention_mask is not None:
            return self.original(inputs_embeds, attention_mask, **options)
        hidden = _side_by_side(self._run, inputs_embeds, -(-POSITIONS_AT_ONCE // inputs_embeds.shape[1]))
        return BaseModelOutput(last_hidden_state=hidden)

    @torch.inference_mode()
    def _run(self, hidden: torch.Tensor) -> torch.Tensor:
        hidden = hidden.contiguous()
        for layer in self.original.layers[: self.exact]:
            hidden = layer(hidden, None)
        for step in self.steps:
            hidden = step(hidden)
        return hidden


class _Layer:
    def __init__(self, layer: Any, rank: int, last_position_only: bool) -> None:
        self.layer, self.rank, self.last_position_only = layer, rank, last_position_only
        attention = layer.self_attn
        self.query, self.key = IntegerLinear(attention.q_proj), IntegerLinear(attention.k_proj)
        self.value, self.out = IntegerLinear(attention.v_proj), IntegerLinear(attention.out_proj)
        self.up, self.down = IntegerLinear(layer.mlp.fc1), IntegerLinear(layer.mlp.fc2)

    def __call__(self, hidden: torch.Tensor) -> torch.Tensor:
        layer = self.layer
        normal = layer.layer_norm1(hidden)
        patterns = common_patterns(normal, self.rank)
        rounded = Rounded.of(normal, patterns)
        keys, values = self.key(rounded), self.value(rounded)
        if self.last_position_only:
            attended = self._attend(layer.self_attn.q_proj(normal[:, -1:]), keys, values)
            hidden = hidden[:, -1:] + layer.self_attn.out_proj(attended)
            return hidden + layer.mlp(layer.layer_norm2(hidden))
        attended = self._attend(self.query(rounded), keys, values)
        hidden = self.out(Rounded.of(attended, patterns)).add_(hidden)
        # The exact GELU is within 0.0005 of SigLIP's tanh form, and torch works it out four times as fast.
        wide = gelu(self.up(Rounded.of(layer.layer_norm2(hidden), patterns)))
        return self.down(Rounded.of(wide, common_patterns(wide, self.rank))).add_(hidden)

    def _attend(self, *inputs: torch.Tensor) -> torch.Tensor:
        heads = self.layer.self_attn.num_heads
        queries, keys, values = (each.unflatten(2, (heads, -1)).transpose(1, 2) for each in inputs)
        return scaled_dot_product_attention(queries, keys, values).transpose(1, 2).flatten(2)


def _side_by_side(
    work: Callable[[torch.Tensor], torch.Tensor], inputs: torch.Tensor, most: int
) -> torch.Tensor:
    """Give each thread inputs of its own. Sharing every small step, they would mostly wait for each other."""
    threads = torch.get_num_threads()
    workers = min(threads, len(inputs))
    turns = -(-len(inputs) // (most * workers))

    def take_threads() -> None:
        torch.get_num_threads()  # a thread's first call resets its count
        torch.set_num_threads(threads // workers)

    try:
        with ThreadPoolExecutor(workers, initializer=take_threads) as pool:
            return torch.cat(list(pool.map(work, inputs.tensor_split(min(turns * workers, len(inputs))))))
    finally:
        torch.set_num_threads(threads)  # the count is also the default for threads yet to start
