"""How far two devices' results are apart. Each distance is 0 for equal results."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Distance = Callable[[np.ndarray, np.ndarray], float]


def cosine_distance(reference: np.ndarray, other: np.ndarray) -> float:
    """Compute 1 − the least cosine of two rows at the same place."""
    lengths = np.linalg.norm(reference, axis=-1) * np.linalg.norm(other, axis=-1)
    if not lengths.all():
        return 1.0
    return max(float(1 - ((reference * other).sum(-1) / lengths).min()), 0.0)


def relative_error(reference: np.ndarray, other: np.ndarray) -> float:
    """Compute the root mean square difference, in the reference's standard deviations."""
    return float(np.sqrt(np.mean((other - reference) ** 2)) / (reference.std() or 1))


def largest_difference(reference: np.ndarray, other: np.ndarray) -> float:
    return float(np.abs(other - reference).max())


DISTANCE_NAMES: dict[Distance, str] = {
    cosine_distance: "1 − cosine",
    relative_error: "relative error",
    largest_difference: "largest difference",
}


@dataclass(frozen=True)
class Tolerance:
    distance: Distance
    limit: float


@dataclass(frozen=True)
class Comparison:
    of: str
    measure: str
    value: float
    limit: float
    agrees: bool


def compare(name: str, tolerance: Tolerance, reference: np.ndarray, other: np.ndarray) -> Comparison:
    if reference.shape != other.shape:
        raise ValueError(f"the {name} have the shape {other.shape}, and {reference.shape} on the processor")
    value = tolerance.distance(reference.astype(float), other.astype(float))
    return Comparison(
        name, DISTANCE_NAMES[tolerance.distance], value, tolerance.limit, value <= tolerance.limit
    )
