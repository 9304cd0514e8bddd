"""The network of Minni et al.: two hidden ReLU layers on an item's concatenated vectors."""

import numpy as np
import torch
from torch import Tensor, nn

from learning.core.scorers.base import Scorer
from learning.core.vectors import ItemVectors

WIDTHS = (256, 64)
_CHUNK = 4096


class Inputs:
    """Each distinct vector goes to the device once, and a batch is gathered there."""

    def __init__(self, vectors: ItemVectors, scaling: dict[str, np.ndarray], device: torch.device) -> None:
        self.parts: list[tuple[Tensor, Tensor]] = []
        for name, part in sorted(vectors.parts.items()):
            scaled = torch.tensor((part.vectors - scaling[f"{name}_mean"]) / scaling[f"{name}_sd"])
            self.parts.append((scaled.float().to(device), torch.as_tensor(part.rows, device=device)))
        self.width = sum(matrix.shape[1] for matrix, _ in self.parts)
        self.count, self.device = vectors.count, device

    def __getitem__(self, items: Tensor) -> Tensor:
        return torch.cat([matrix[rows[items]] for matrix, rows in self.parts], -1)


def scaling_of(vectors: ItemVectors) -> dict[str, np.ndarray]:
    """Find each part's mean and sd. Unit vectors' tiny entries would barely move the published learning rates."""
    scaling = {}
    for name, part in vectors.parts.items():
        scaling[f"{name}_mean"] = part.vectors.mean(0, dtype=np.float32)
        sd = np.sqrt(part.vectors.var(0, dtype=np.float32).mean())
        scaling[f"{name}_sd"] = np.array(max(sd, 1e-6), "f4")
    return scaling


def make_layers(width: int, dropout: float = 0.0, hidden: tuple[int, ...] = WIDTHS) -> nn.Sequential:
    layers = nn.Sequential()
    for inward, outward in zip((width, *hidden), hidden, strict=False):
        layers.extend([nn.Linear(inward, outward), nn.ReLU(), nn.Dropout(dropout)])
    return layers.append(nn.Linear(hidden[-1], 1))


@torch.no_grad()
def outputs(layers: nn.Module, inputs: Inputs, items: Tensor, chunk: int = _CHUNK) -> Tensor:
    layers.eval()
    return torch.cat([layers(inputs[some])[:, 0] for some in items.split(chunk)])


class Network(Scorer):
    kind = "network"

    @classmethod
    def of(cls, layers: nn.Module, scaling: dict[str, np.ndarray], centre: float, unit: float) -> "Network":
        arrays = {f"layers.{name}": value.cpu().numpy() for name, value in layers.state_dict().items()}
        arrays |= {f"inputs.{name}": value for name, value in scaling.items()}
        return cls(arrays | {"output": np.array([centre, unit])})

    def score(self, vectors: ItemVectors, device: torch.device) -> np.ndarray:
        inputs = Inputs(vectors, self.under("inputs."), device)
        state = {name: torch.tensor(value) for name, value in self.under("layers.").items()}
        with torch.device("meta"):
            layers = make_layers(inputs.width, hidden=(len(state["0.bias"]), len(state["3.bias"])))
        layers.load_state_dict(state, assign=True)
        values = outputs(layers.to(device), inputs, torch.arange(vectors.count, device=device))
        centre, unit = self.arrays["output"]
        return centre + unit * values.cpu().numpy().astype(np.float64)
