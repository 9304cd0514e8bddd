"""Metrics on rows of unit vectors: CLIP-S and RefCLIP-S (Hessel et al., 2021), and retrieval."""

from collections.abc import Sequence

import numpy as np

CLIP_WEIGHT = 2.5
BLOCK = 1024


def cosines(images: np.ndarray, captions: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("ij,ij->i", images, captions, dtype=float))


def clip_score(images: np.ndarray, captions: np.ndarray, weight: float = CLIP_WEIGHT) -> np.ndarray:
    return weight * np.maximum(cosines(images, captions), 0)


def ref_clip_score(
    images: np.ndarray, captions: np.ndarray, references: Sequence[np.ndarray], weight: float = CLIP_WEIGHT
) -> np.ndarray:
    """Take the harmonic mean of CLIP-S and the caption's largest cosine to a reference, floored at zero."""
    free = clip_score(images, captions, weight)
    pairs = zip(captions, references, strict=True)
    nearest = np.array([max(0.0, (group @ row).max()) for row, group in pairs])
    total = free + nearest
    return np.asarray(np.divide(2 * free * nearest, total, out=np.zeros_like(total), where=total > 0))


def retrieval(gallery: np.ndarray, captions: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find whether each caption ranks its `own` row of the gallery first, and the reciprocal of that rank.

    Images that tie share their ranks: each figure is the mean over the orders they could take.
    """
    harmonic = np.concatenate([[0], np.cumsum(1 / np.arange(1, len(gallery) + 1))])
    first, reciprocal = np.zeros(len(own)), np.zeros(len(own))
    gallery = gallery.astype(float)
    for start in range(0, len(own), BLOCK):
        rows = slice(start, start + BLOCK)
        gaps = captions[rows].astype(float) @ gallery.T
        gaps -= gaps[np.arange(len(gaps)), own[rows]][:, None]
        ahead, level = (gaps > 1e-12).sum(1), (np.abs(gaps) <= 1e-12).sum(1)
        first[rows] = (ahead == 0) / level
        reciprocal[rows] = (harmonic[ahead + level] - harmonic[ahead]) / level
    return first, reciprocal
