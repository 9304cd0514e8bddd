"""Linear layers that multiply in 8-bit integers, with no calibration data. x86 only, through oneDNN.

Plain rounding is too coarse for a cosine of 0.999, for two reasons. Errors in what an input's positions have
in common add up when they are pooled, so that part stays in float32. And a few channels are far larger than
the rest, so a Hadamard rotation spreads them out first.
"""

from typing import NamedTuple, Self

import torch
from scipy.linalg import hadamard

BLOCK = 32
_ROTATION = torch.tensor(hadamard(BLOCK), dtype=torch.float32) / BLOCK**0.5


def common_patterns(x: torch.Tensor, rank: int) -> torch.Tensor:
    """Sketch an SVD: find an orthonormal basis over positions that holds much of `x`, for each of its inputs."""
    # A vision transformer has a few huge positions. Left out of the sketch, they would leak into all the others.
    by_size = torch.linalg.vector_norm(x, dim=2).argsort(1, descending=True)
    spread = torch.linspace(0, 1, rank - 1).square() * (x.shape[1] - rank) + torch.arange(rank - 1)
    samples = x[torch.arange(len(x))[:, None], by_size[:, spread.long()]]
    return torch.linalg.qr(x @ torch.cat([x.mean(1, keepdim=True), samples], 1).mT).Q


class Rounded(NamedTuple):
    """(inputs, positions, channels), as `patterns @ common` and a rotated rest, `(whole - 128) * step`."""

    patterns: torch.Tensor
    common: torch.Tensor
    whole: torch.Tensor
    step: torch.Tensor

    @classmethod
    def of(cls, x: torch.Tensor, patterns: torch.Tensor) -> Self:
        """Round what `patterns` leave of `x`; any will do. Each position has its own step, not its batch's."""
        common = patterns.mT @ x
        rest = _rotate(torch.baddbmm(x, patterns, common, alpha=-1))
        step = _largest(rest) / 127
        # torch has no vector code from float32 straight to uint8.
        whole = rest.mul_(1 / step).add_(128.5).to(torch.int32).to(torch.uint8)
        return cls(patterns, common, whole, step)


class IntegerLinear:
    def __init__(self, layer: torch.nn.Linear) -> None:
        weight, bias = layer.weight.detach(), layer.bias.detach()
        self.exact, self.bias = torch.ops.mkldnn._reorder_linear_weight(weight, 32), bias
        rotated = _rotate(weight)
        largest = _largest(rotated)
        if not torch.cpu._is_vnni_supported():
            # The processor then adds two neighbouring products in 16 bits. 255 × 128 just fits.
            largest = torch.maximum(largest, _largest(rotated[:, ::2] + rotated[:, 1::2]))
        self.scales = largest[:, 0] / 127
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        whole = rotated.div_(self.scales[:, None]).round_().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(whole, None)

    def __call__(self, x: Rounded) -> torch.Tensor:
        # Each side is its values, its scale and its zero point.
        inputs, weights = (x.whole, 1.0, 128), (self.packed, self.scales, self.zeros)
        bias, output, activation = None, (1.0, 0, torch.float32), ("none", list[float](), "")
        product = torch.ops.onednn.qlinear_pointwise(*inputs, *weights, bias, *output, *activation)
        exact = _times(x.common, self.exact)
        return torch.addcmul(self.bias, product, x.step, out=product).baddbmm_(x.patterns, exact)


def _times(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    """Compute `x @ weight.T`. On shapes as thin as these, oneDNN is quicker than MKL."""
    return torch.ops.mkldnn._linear_pointwise(x, weight, None, "none", [], "")


def _rotate(x: torch.Tensor) -> torch.Tensor:
    return _times(x.reshape(-1, BLOCK), _ROTATION).view(x.shape)


def _largest(x: torch.Tensor) -> torch.Tensor:
    return torch.maximum(x.amax(-1, keepdim=True), -x.amin(-1, keepdim=True)).clamp_min_(1e-12)
