"""Measures of how well a caption matches its image, each read off the encoder's vectors against a bank of others."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from learning.core.vectors import ItemVectors

_BANK, _CHUNK = 1500, 2048
_SAME = 0.999


@dataclass(frozen=True)
class Points:
    """Items as a kernel sees them."""

    #: By part: its distinct centred unit vectors, and each item's row.
    parts: dict[str, tuple[Tensor, Tensor]]
    #: A row for each item; no columns unless images and captions share a space.
    matches: Tensor

    def __len__(self) -> int:
        return len(self.matches)

    def __getitem__(self, items: Tensor) -> "Points":
        parts = {}
        for name, (matrix, rows) in self.parts.items():
            used, places = rows[items].unique(return_inverse=True)
            parts[name] = (matrix[used], places)
        return Points(parts, self.matches[items])

    def cosines(self, part: str, other: "Points", other_part: str = "") -> Tensor:
        (ours, our_rows), (theirs, their_rows) = self.parts[part], other.parts[other_part or part]
        return (ours @ theirs.T)[our_rows][:, their_rows]


def make_bank(vectors: ItemVectors) -> dict[str, np.ndarray]:
    """Gather what `make_points` needs to know of the training items."""
    bank = {}
    for name, part in vectors.parts.items():
        unit = normalize(torch.tensor(part.vectors, dtype=torch.float32), dim=1)
        bank[f"{name}_mean"] = unit.mean(0).numpy()
        if vectors.shared_space:
            bank[name] = normalize(unit[:: -(-len(unit) // _BANK)] - unit.mean(0), dim=1).numpy()
    return bank


def make_points(vectors: ItemVectors, bank: dict[str, np.ndarray], device: torch.device) -> Points:
    known = {name: torch.tensor(array, device=device) for name, array in bank.items()}
    plain, parts = {}, {}
    for name, part in vectors.parts.items():
        plain[name] = normalize(torch.tensor(part.vectors, dtype=torch.float32, device=device), dim=1)
        rows = torch.as_tensor(part.rows, device=device)
        parts[name] = (normalize(plain[name] - known[f"{name}_mean"], dim=1), rows)
    if not vectors.shared_space:
        return Points(parts, torch.zeros(vectors.count, 0, device=device))
    banks = _Banks(known["image"], known["caption"])
    (images, image_rows), (captions, caption_rows) = parts["image"], parts["caption"]
    matches = [
        torch.stack([_dot(plain["image"][i], plain["caption"][c]), *banks.matches(images[i], captions[c])], 1)
        for i, c in zip(image_rows.split(_CHUNK), caption_rows.split(_CHUNK), strict=True)
    ]
    return Points(parts, torch.cat(matches))


class _Banks:
    def __init__(self, images: Tensor, captions: Tensor) -> None:
        self.images, self.captions = images, captions
        self.spread = (captions @ images.T).std(correction=0).clamp(min=1e-4)
        both = torch.cat([images, captions]).cpu().double()
        sizes, axes = torch.linalg.eigh(both.T @ both / len(both))
        sizes = sizes.clamp(min=0) + sizes.mean() + 1e-12
        self.stretches = [(axes * sizes**power).float().to(images.device) for power in (-0.5, 0.5)]

    def matches(self, image: Tensor, caption: Tensor) -> list[Tensor]:
        found = [_dot(image, caption), *(_cosine(image @ each, caption @ each) for each in self.stretches)]
        for own, other, bank in ((image, caption, self.images), (caption, image, self.captions)):
            alike, fit = own @ bank.T, other @ bank.T
            # A training item is in the bank and a new one is not. Leaving it out makes them look the same.
            itself = alike > _SAME
            rivals = (fit / self.spread).masked_fill(itself, -30)
            found += [
                # How like the image are the images that its caption fits best; and likewise for the caption.
                _cosine(rivals.softmax(1) @ bank, own),
                _cosine((2 * rivals).softmax(1) @ bank, own),
                # Some captions fit everything.
                rivals.logsumexp(1),
                _cosine(fit * ~itself, alike * ~itself),
            ]
        return found


def _dot(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum(1)


def _cosine(first: Tensor, second: Tensor) -> Tensor:
    return torch.cosine_similarity(first, second)
