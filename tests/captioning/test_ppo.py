"""PPO's arithmetic, against values worked by hand. test_tuning.py runs it on a captioner."""

import math

import numpy as np
import pytest
import torch

from captioning.core.advantages import Spread, caption_scores, token_advantages, whitened
from captioning.core.losses import clipped_policy_losses, clipped_value_losses

LOG_RATIOS, VALUES = np.array([1.0, -2, 4]), np.array([0.5, 0.2, 1])


@pytest.mark.parametrize(
    ("lam", "expected"),
    [
        # The tokens earn −0.1, 0.2 and 2 − 0.4. Each error is that, plus the next value, less its own.
        (0, [-0.4, 1, 0.6]),
        # 0.6; 1 + 0.3; −0.4 + 0.65.
        (0.5, [0.25, 1.3, 0.6]),
        # What is still to be earned, which is 1.7, 1.8 and 1.6, less the value.
        (1, [1.2, 1.6, 0.6]),
    ],
)
def test_advantages_equal_a_hand_calculation(lam, expected):
    assert token_advantages(2, LOG_RATIOS, VALUES, kl=0.1, lam=lam) == pytest.approx(expected)


def test_whitening_leaves_equal_advantages_at_zero():
    assert whitened(np.array([1.0, 1, 5, 5])) == pytest.approx([-1, -1, 1, 1])
    assert whitened(np.zeros(3)).tolist() == [0, 0, 0]


def test_clipping_stops_a_gain_but_never_a_correction():
    log_probs = torch.tensor([1.5, 0.5, 1.5, 0.5, 1.1]).log().sub(3).requires_grad_()
    losses = clipped_policy_losses(log_probs, torch.full([5], -3.0), torch.tensor([2.0, 2, -2, -2, 2]), 0.2)
    assert losses.tolist() == pytest.approx([-2.4, -1, 3, 1.6, -2.2], abs=1e-5)
    losses.sum().backward()
    assert log_probs.grad.tolist() == pytest.approx([0, -1, 3, 0, -2.2], abs=1e-5)


def test_value_loss_equals_a_hand_calculation():
    # From 1 towards 2: within the range, past it (counted as 1.2), and the wrong way.
    losses = clipped_value_losses(torch.tensor([1.1, 1.9, 0]), torch.ones(3), torch.full([3], 2.0), 0.2)
    assert losses.tolist() == pytest.approx([0.81 / 2, 0.64 / 2, 4 / 2])


def test_spread_is_within_images_and_settles():
    spread = Spread()
    spread.add(np.full((1, 3), 0.1))
    assert (spread.squares, spread.sd) == (0, 1)
    spread.add(np.array([[1.0, 2, 3], [100, 100, 103]]))
    assert spread.sd == pytest.approx(math.sqrt((0 + 2 + 6) / 6))
    spread.add(np.tile([0.0, 1], (250, 1)))
    spread.add(np.array([[0.0, 1000]]))
    assert spread.sd == pytest.approx(math.sqrt((8 + 125) / 256))


def test_cut_off_and_empty_captions_lose():
    ended, empty = np.array([[True, False, True, True]]), np.array([[False, False, False, True]])
    # In standard deviations 1, 3, 2 and 9. The second loses 1.5, and the last is 1.5 below the first.
    scores = caption_scores(np.array([[2.0, 6, 4, 18]]), sd=2, ended=ended, empty=empty, penalty=1.5)
    assert scores[0] == pytest.approx(np.array([1, 1.5, 2, -0.5]) - 1)
