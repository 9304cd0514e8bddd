"""A figure, with its n and interval, or the reason that it has no value."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

CONFIDENCE = 0.95
LEVEL = 0.05
#: What n counts, where it counts people.
ANNOTATORS, COUPLES = "annotators", "pairs of annotators"


@dataclass(frozen=True)
class Estimate:
    value: float | None
    n: int = 0
    #: What n counts.
    of: str = ""
    ci95: tuple[float, float] | None = None
    #: Why there is no value, or why a value has no interval.
    reason: str = ""
    note: str = ""

    @classmethod
    def undefined(cls, reason: str, n: int = 0, of: str = "") -> "Estimate":
        return cls(None, n, of, reason=reason)

    @property
    def sample_size(self) -> str:
        """Such as "3 pairs of annotators", or "" if n is 0."""
        noun, space, rest = self.of.partition(" ")
        of = noun.removesuffix("s") + space + rest if self.n == 1 else self.of
        return f"{self.n:,} {of}" if self.n else ""

    def noting(self, *notes: str) -> "Estimate":
        return replace(self, note="; ".join(filter(None, (self.note, *notes))))


def critical_t(freedom: float) -> float:
    """Return how many standard errors a 95% interval reaches on each side."""
    return float(special.stdtrit(freedom, (1 + CONFIDENCE) / 2))


def ratio(top: np.ndarray | float, bottom: np.ndarray | float) -> np.ndarray:
    """Divide, giving NaN where the bottom is nothing but rounding error."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.abs(bottom) > 1e-10, np.divide(top, bottom), np.nan)


def defined_mean(values: np.ndarray) -> np.ndarray:
    """Average the values that exist, along the last axis."""
    exists = np.isfinite(values)
    return ratio(np.where(exists, values, 0).sum(-1), exists.sum(-1))


def effective_number(parts: np.ndarray) -> np.ndarray:
    """Count how many equal parts each column is worth. A column of zeros is worth one."""
    return (parts.sum(0) ** 2 / (parts**2).sum(0).clip(min=1e-36)).clip(min=1)


def chance_corrected(observed: np.ndarray, chance: np.ndarray) -> np.ndarray:
    return ratio(observed - chance, 1 - chance)
